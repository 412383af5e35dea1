"""Hooks that intercept the requests of carassist to Radicale."""


def run_before_next_request(radicale, method, action):
    def hook(application, request, start_response):
        del radicale.hooks[method]
        action()
        return application(request, start_response)

    radicale.hooks[method] = hook


def make_status_hook(status, process_request=False, path="", body=b""):
    """Answer the requests whose path contains `path` with `status` and `body`."""

    def hook(application, request, start_response):
        if path not in request["PATH_INFO"]:
            return application(request, start_response)
        if process_request:
            list(application(request, lambda *_: None))
        start_response(status, [])
        return [body]

    return hook


def make_rewrite_hook(rewrite):
    """Pass each response body through `rewrite`."""

    def hook(application, request, start_response):
        statuses = []
        body = b"".join(application(request | {"HTTP_ACCEPT_ENCODING": ""}, lambda status, _: statuses.append(status)))
        start_response(statuses[0], [])
        return [rewrite(body)]

    return hook
