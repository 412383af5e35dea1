"""The intent handlers, in one package per domain. Those packages share code only through `api` and `resolution`."""
