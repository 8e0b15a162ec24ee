from threadpoolctl import threadpool_limits

from edgeshot.common import blas


def threads():
    return {each["num_threads"] for each in blas._libraries().select(user_api="blas").info()}


def test_holders_that_overlap_give_the_callers_threads_back():
    first, second = blas.one_thread(), blas.one_thread()
    with threadpool_limits(2, "blas"):
        before = threads()
        first.__enter__(), second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == before
