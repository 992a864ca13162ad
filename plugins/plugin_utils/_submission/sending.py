"""Choosing a job's environment, and submitting it there at most once."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

from ...module_utils._batch_jobs.orders import Order
from ...module_utils._resources.accounts import user_name
from ...module_utils._resources.errors import BadInputError, NacreError, RefusedError, UnknownError
from .._choice.chooser import Chooser
from .._choice.comparison import Comparison, Option
from .._choice.uses import Uses
from .._placement.state_files import state_of
from .._site.environments import KUBERNETES, Environment
from .._site.model import Description
from .calendar import start_hours
from .caller import Caller
from .definition import Definition
from .following import record_ended
from .tickets import Ticket, new_id


@dataclass(frozen=True)
class Sent:
    """Without a comparison, the key was used before. Without a ticket, nothing was submitted."""

    ticket: Ticket | None
    comparison: Comparison | None = None


class Sender:
    def __init__(self, caller: Caller, description: Description, job_directory: str | None = None) -> None:
        self._caller, self._description, self._job_directory = caller, description, job_directory
        self._chooser = Chooser(description)

    def send(
        self,
        job: Definition,
        key: str | None = None,
        *,
        act: bool = True,
        show: Callable[[Comparison], None] | None = None,
    ) -> Sent:
        """The ticket has no `job` if the answer was lost."""
        if not job.command:
            raise BadInputError("the job definition has no `command`")
        if key is not None and not key.strip():
            raise BadInputError("the key is empty")
        caller = self._caller
        id = new_id(job.name, caller.user, key)
        if earlier := caller.tickets.find(id):
            return Sent(earlier)
        if act:
            record_ended(caller)
        comparison = self._compare(job)
        if show:
            show(comparison)
        if not (act and (chosen := comparison.chosen)):
            return Sent(None, comparison)
        order, environment = self._order(id, job, chosen, int(comparison.now)), chosen.environment
        directory = caller.job_directory(environment.system, id, self._job_directory)
        ticket = Ticket(
            *(id, job.name, caller.user, environment.name, environment.system, round(time.time(), 2)),
            *(job.cores, job.memory, job.walltime, directory, job.request.queue, order.begin),
        )
        ticket = caller.carrier(environment.system).address(ticket, order, environment)
        if not caller.tickets.issue(ticket):
            return Sent(caller.tickets.get(id))
        ticket = self._submit(ticket, order, keyed=key is not None)
        if order.begin:
            moment = datetime.fromtimestamp(order.begin, environment.zone)
            pod = ", and starts only if it is followed then" if environment.system == KUBERNETES else ""
            caller.warn(f"{id}: a rule of the site holds it until {moment:%a %Y-%m-%d %H:%M %Z}{pod}")
        return Sent(ticket, comparison)

    def _candidates(self, job: Definition) -> list[Environment]:
        caller, wanted, problems = self._caller, [], []
        for each in self._chooser.named(job.environments):
            if each.system != KUBERNETES:
                wanted.append(each)
            elif not (job.image or each.image):
                problems.append(f"{each.name} is left out: it needs an `image`, in the job or in the description")
            elif caller.user != user_name() and not job.environments:  # or a tariff would decide whose job it is
                owners = f"the job is {caller.user}'s, and the kubeconfig is {user_name()}'s"
                problems.append(f"{each.name} is left out: {owners}; name it in `environments` to use it all the same")
            else:
                wanted.append(each)
        if not wanted:
            raise BadInputError("; ".join(problems))
        for problem in problems:
            caller.warn(problem)
        return wanted

    def _compare(self, job: Definition) -> Comparison:
        chooser, caller = self._chooser, self._caller
        wanted = self._candidates(job)
        state = state_of(caller.survey(self._description, wanted, chooser.environments.values()), self._description)
        now = int(time.time())
        forecast = Uses(caller.history, chooser.environments).of(job.as_job(now))
        only = [each.name for each in wanted]
        return chooser.compare(job.request, forecast, state, now=now, deadline=job.deadline, only=only)

    def _order(self, id: str, job: Definition, chosen: Option, now: int) -> Order:
        answer = chosen.outlook.answer
        assert answer
        return Order(
            *(id, job.command, job.cores, job.memory, answer.walltime, self._chooser.allowed(chosen, job.request)),
            *(job.env, job.image or chosen.environment.image, job.directory, answer.queue, job.request.account),
            *start_hours(self._description, job, chosen, now),
        )

    def _submit(self, ticket: Ticket, order: Order, keyed: bool) -> Ticket:
        caller = self._caller
        try:
            if keyed:
                caller.use_key(ticket, self._job_directory)
        except NacreError:
            caller.tickets.withdraw(ticket)
            raise
        try:
            ticket = replace(ticket, job=caller.carrier(ticket.system).submit(ticket, order))
        except (RefusedError, BadInputError):
            if keyed:
                caller.free_key(ticket, self._job_directory)
            caller.tickets.withdraw(ticket)
            raise
        except UnknownError as error:
            caller.warn(f"{ticket.id}: {error}. The job may exist, so it is looked for and not submitted again")
            return ticket
        caller.say(f"{ticket.id}: {'submitted to' if ticket.job else 'exists already in'} {ticket.environment}")
        caller.tickets.update(ticket)
        return ticket
