// Has no probes: it is built with -finstrument-functions.
#include <cerrno>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

namespace book
{
struct Order {
    int size;
    __attribute__((noinline)) int operator*(int price) const
    {
        return size * price;
    }
};

template <typename Number> __attribute__((noinline)) Number fib(Number n)
{
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

__attribute__((noinline)) static void reject()
{
    throw 1;
}
} // namespace book

extern "C" __attribute__((noinline)) void *work(void *)
{
    for (int i = 0; i < 100; i++) {
        volatile int value = book::Order{i} * 3;
        (void)value;
    }
    return nullptr;
}

int main()
{
    errno = EDOM;
    if (book::fib(10) != 55 || errno != EDOM)
        return 1;
    try {
        book::reject();
    } catch (int) {
    }
    pthread_t threads[4];
    for (pthread_t &thread : threads)
        pthread_create(&thread, nullptr, work, nullptr);
    for (pthread_t thread : threads)
        pthread_join(thread, nullptr);
    if (fork() == 0) {
        work(nullptr);
        _exit(0);
    }
    return wait(nullptr) < 0;
}
