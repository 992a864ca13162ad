"""One HTML file that holds its style, scripts and data, and may load nothing else."""

from __future__ import annotations

import base64
import hashlib
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from markupsafe import Markup

from ...module_utils._resources.documents import temporary_beside
from .._site.templating import page_templates

_TEMPLATES = Path(__file__).with_name("templates")


def render(
    template: str, scripts: Sequence[str] = (), filters: Mapping[str, Callable[..., Any]] | None = None, **context: Any
) -> str:
    """The template extends `page.html.j2`. Only the named scripts may run, in that order and in one scope."""
    templates = page_templates(_TEMPLATES)
    templates.filters |= filters or {}
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    script = "".join((_TEMPLATES / name).read_text() for name in scripts)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return templates.get_template(template).render(script=Markup(script), script_digest=digest, **context)


def write_page(path: Path, page: str) -> None:
    """A web server sees the old page or the new one, which keeps the old one's permissions."""
    content = page.encode(errors="replace")
    try:
        if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
            path.write_bytes(content)
            return
        target = path.resolve()
        with temporary_beside(target) as temporary:
            temporary.touch()
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.write_bytes(content)
            temporary.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
