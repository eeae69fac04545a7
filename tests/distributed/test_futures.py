"""Futures that the program completes itself. Those of collectives are tested in jobs."""

import threading

import pytest


def test_callbacks_and_errors(torch):
    first, second, seen = torch.futures.Future(), torch.futures.Future(), []
    first.add_done_callback(lambda done: seen.append(done.value()))
    doubled, both = first.then(lambda done: done.value() * 2), torch.futures.collect_all([first, second])
    assert not doubled.done()
    (setter := threading.Thread(target=first.set_result, args=(3,))).start()
    assert doubled.wait() == 6 and seen == [3] and not both.done()
    setter.join()  # it may still be running the last callback
    assert first.then(lambda done: done.wait() + 1).value() == 4
    second.set_exception(ValueError("no result"))
    assert both.done() and torch.futures.collect_all([]).wait() == []
    with pytest.raises(ValueError, match="no result"):
        torch.futures.wait_all([first, second])
    with pytest.raises(RuntimeError, match="only be marked completed once"):
        first.set_result(4)
