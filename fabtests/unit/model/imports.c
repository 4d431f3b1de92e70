/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Rewrites the layer's table of imported functions. Unlike a replaced malloc,
 * this works under the sanitizers, and on the very library that is shipped.
 */
#include "host.h"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

struct request {
	const struct host_import *imports;
	size_t count;
	size_t patched;
};

static uintptr_t dynamic_value(const struct dl_phdr_info *object, int tag)
{
	const Elf64_Dyn *entry = NULL;

	for (int i = 0; i < object->dlpi_phnum; i++) {
		if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
			entry = (void *)(object->dlpi_addr +
					 object->dlpi_phdr[i].p_vaddr);
	}
	for (; entry && entry->d_tag != DT_NULL; entry++) {
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	}
	return 0;
}

/* Some loaders have already added the base. */
static void *dynamic_address(const struct dl_phdr_info *object, int tag)
{
	uintptr_t value = dynamic_value(object, tag);

	return (void *)(value < object->dlpi_addr ? value + object->dlpi_addr :
						    value);
}

static void overwrite(uintptr_t slot, void *function)
{
	uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);

	FT_OK(mprotect((void *)(slot & -page), page, PROT_READ | PROT_WRITE));
	*(void **)slot = function;
}

static void patch_table(const struct dl_phdr_info *object, int table_tag,
			int size_tag, struct request *request)
{
	const Elf64_Sym *symbols = dynamic_address(object, DT_SYMTAB);
	const char *names = dynamic_address(object, DT_STRTAB);
	const Elf64_Rela *table = dynamic_address(object, table_tag);
	size_t count = dynamic_value(object, size_tag) / sizeof(*table);

	for (const Elf64_Rela *at = table; at < table + count; at++) {
		const char *name =
			names + symbols[ELF64_R_SYM(at->r_info)].st_name;

		for (size_t i = 0; i < request->count; i++) {
			if (strcmp(name, request->imports[i].name) != 0)
				continue;
			overwrite(object->dlpi_addr + at->r_offset,
				  request->imports[i].replacement);
			request->patched++;
		}
	}
}

static int visit(struct dl_phdr_info *object, size_t size settle_unused,
		 void *request)
{
	if (strstr(object->dlpi_name, "/libofi_settle")) {
		patch_table(object, DT_JMPREL, DT_PLTRELSZ, request);
		patch_table(object, DT_RELA, DT_RELASZ, request);
	}
	return 0;
}

void host_redirect(const struct host_import *imports, size_t count)
{
	struct request request = { imports, count, 0 };

	dl_iterate_phdr(visit, &request);
	if (!request.patched)
		FT_FAIL("the layer is not loaded: set FI_PROVIDER_PATH");
}
