/* Preloaded, this makes a file system misbehave as the environment says:
 *
 *   DISK_LOCKS=none    flock() is refused
 *   DISK_LOCKS=local   flock() always succeeds, as it does against a holder on another host
 *   DISK_SYNC=hang     fdatasync() never returns
 *   DISK_SYNC=fail     fdatasync() reports an I/O error
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static bool is_set(const char *name, const char *value) {
    const char *actual = getenv(name);
    return actual && strcmp(actual, value) == 0;
}

int flock(int fd, int operation) {
    if (is_set("DISK_LOCKS", "none")) {
        errno = ENOSYS;
        return -1;
    }
    int (*real)(int, int) = (int (*)(int, int))dlsym(RTLD_NEXT, "flock");
    return is_set("DISK_LOCKS", "local") ? 0 : real(fd, operation);
}

int fdatasync(int fildes) {
    while (is_set("DISK_SYNC", "hang")) {
        pause();
    }
    if (is_set("DISK_SYNC", "fail")) {
        errno = EIO;
        return -1;
    }
    return fsync(fildes);
}
