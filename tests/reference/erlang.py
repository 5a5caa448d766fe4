"""Erlang's loss formula."""


def erlang_b(erlang, places):
    blocking = 1.0
    for count in range(1, places + 1):
        blocking = erlang * blocking / (count + erlang * blocking)
    return blocking
