/* Probes in what only C++ has. */
#include "language.h"

#include <atomic>
#if __cplusplus >= 202002L
#include <coroutine>
#endif

#include "expect.h"

namespace
{

enum class side : short { buy = -3 };

struct limits {
    static const int depth = 12; /* never defined, so no reference may be bound to it */
};

struct name {
    char letters[4] = {'G', 'E', 'T', 0};
    const char *text() const
    {
        return letters;
    }
    ~name()
    {
        *static_cast<volatile char *>(letters) = '!';
    }
};

constexpr int squared(int value)
{
    return value * value;
}

void values()
{
    const std::atomic<unsigned> counter(9);
    NANOLAP_DATA2(typed, side::buy, nullptr);
    NANOLAP_DATA2(constants, limits::depth, squared(3));
    NANOLAP_DATA(atomic, counter);
    NANOLAP_TAG(temporary, name().text(), 3);
    EXPECT("typed -3 0\nconstants 12 9\natomic 9\ntemporary 'GET'");
}

template <class Work> int run(Work work)
{
    NANOLAP_TXN_SCOPE(running);
    return work(20);
}

void lambdas()
{
    const int result = run([](int given) noexcept {
        NANOLAP_SCOPE(lambda);
        NANOLAP_TAG(lambda_tag, "in", 2);
        return given + 1;
    });
    EXPECT("running.begin\nlambda.begin\nlambda_tag 'in'\nlambda.end\nrunning.end");
    NANOLAP_DATA(from_lambda, [&] { return result; }());
    EXPECT("from_lambda 21");
}

void exceptions()
{
    try {
        NANOLAP_SCOPE(trying);
        thrower();
    } catch (int thrown) {
        NANOLAP_DATA(caught, thrown);
    }
    EXPECT("trying.begin\nthrowing.begin\nthrowing.end\ntrying.end\ncaught 7");
}

#if __cplusplus >= 202002L
struct task {
    struct promise_type {
        task get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_never initial_suspend()
        {
            return {};
        }
        std::suspend_never final_suspend() noexcept
        {
            return {};
        }
        void return_void()
        {
        }
        void unhandled_exception()
        {
        }
    };
    std::coroutine_handle<> handle;
};

task serve(int key)
{
    NANOLAP_SCOPE(serving);
    NANOLAP_SUSPEND(awaiting, key);
    co_await std::suspend_always{};
    NANOLAP_RESUME(awoken, key);
    NANOLAP_TAG(served, name().text(), 3);
}

constexpr int at_either_time(int value)
{
    NANOLAP_SCOPE(evaluating);
    NANOLAP_DATA(evaluated, value);
    NANOLAP_TAG(evaluated_tag, "t", 1);
    return value + 1;
}
static_assert(at_either_time(1) == 2);

void since_2020()
{
    const task waiting = serve(3);
    twin_one();
    waiting.handle.resume();
    EXPECT("serving.begin\nawaiting 3\ntwin_one\nawoken 3\nserved 'GET'\nserving.end");
    static volatile int given = 4;
    REQUIRE(at_either_time(given) == 5);
    EXPECT("evaluating.begin\nevaluated 4\nevaluated_tag 't'\nevaluating.end");
}
#else
void since_2020()
{
}
#endif

} // namespace

extern "C" void with_c_linkage()
{
    NANOLAP_PROBE(c_linkage);
    EXPECT("c_linkage");
}

int main()
{
    shared(1);
    twin_one();
    twin_two();
    EXPECT("shared.begin\nshared_value 1\nshared.end\ntwin_one\ntwin_two");
    {
        const box<int> first(1);
        const box<char> second(2);
        EXPECT("boxed 1 4\nboxed 2 1\nunboxed\nunboxed");
    }
    other_unit();
    values();
    lambdas();
    exceptions();
    since_2020();
    with_c_linkage();
}
