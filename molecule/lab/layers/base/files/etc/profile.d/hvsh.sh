# What a site's module file or profile does for its users.
PATH=$PATH:/shared/apps/nacre/bin
