/* Finds a linked kernel's code in the worker's own executable, for --dump.
 *
 * nvcc stores a container for each .cu file in the section .nv_fatbin. It is a header and a run of
 * entries, each a header and an image. The build turns compression off. */
#include "src/cuda/cuda.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define CONTAINER_MAGIC 0xBA55ED50u
enum { ENTRY_PTX = 1, ENTRY_CUBIN = 2, ENTRY_CAPABILITY_AT = 28 };

static struct reader find_section(const char *file) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(file + header->e_shoff);
    const char *names = file + sections[header->e_shstrndx].sh_offset;
    for (int i = 0; i < header->e_shnum; i++) {
        if (strcmp(names + sections[i].sh_name, ".nv_fatbin") == 0) {
            return reader_of(file + sections[i].sh_offset, sections[i].sh_size);
        }
    }
    return reader_of(NULL, 0);
}

struct image {
    const char *bytes;
    size_t size;
    int capability;
};

/* The driver takes the newest image that the card can run, and so does this. */
static void scan_entries(struct reader entries, const char *name, struct image best[3]) {
    while (entries.left > 0 && !entries.failed) {
        struct reader header = entries;
        uint32_t kind = reader_u32(&header) & 0xffff, header_bytes = reader_u32(&header);
        struct image image = {.size = reader_u64(&header)};
        reader_take(&header, ENTRY_CAPABILITY_AT - 16);
        image.capability = (int)reader_u32(&header);
        reader_take(&entries, header_bytes ? header_bytes : SIZE_MAX);
        image.bytes = reader_take(&entries, image.size);
        bool runs = image.capability <= cuda.capability &&
                    (kind == ENTRY_PTX ||
                     (kind == ENTRY_CUBIN && image.capability / 10 == cuda.capability / 10));
        if (image.bytes && runs && image.capability > best[kind].capability &&
            memmem(image.bytes, image.size, name, strlen(name))) {
            best[kind] = image;
        }
    }
}

void cuda_dump_linked(const char *function_name, const struct code_sink *sink) {
    struct stat status;
    int descriptor = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return;
    }
    char *file = fstat(descriptor, &status) == 0
                     ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0)
                     : MAP_FAILED;
    close(descriptor);
    if (file == MAP_FAILED) {
        return;
    }
    struct image best[3] = {{0}};
    for (struct reader section = find_section(file); section.left > 0 && !section.failed;) {
        /* Containers start on 8-byte boundaries, with padding between. */
        if ((uint32_t)reader_u64(&section) == CONTAINER_MAGIC) {
            size_t size = reader_u64(&section);
            const char *entries = reader_take(&section, size);
            scan_entries(reader_of(entries, entries ? size : 0), function_name, best);
        }
    }
    const struct image *ptx = &best[ENTRY_PTX], *cubin = &best[ENTRY_CUBIN];
    if (ptx->bytes) {
        sink->save(sink->context, "ptx", ptx->bytes, strnlen(ptx->bytes, ptx->size));
    }
    if (cubin->bytes) {
        sink->save(sink->context, "cubin", cubin->bytes, cubin->size);
    }
    munmap(file, (size_t)status.st_size);
}
