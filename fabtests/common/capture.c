/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fabtest.h"

static int file, real_stderr;

void ft_capture_start(void)
{
	file = memfd_create("stderr", MFD_CLOEXEC);
	real_stderr = dup(STDERR_FILENO);
	FT_CHECK(file >= 0 && real_stderr >= 0);
	FT_EQ(dup2(file, STDERR_FILENO), STDERR_FILENO);
}

const char *ft_capture_stop(void)
{
	static char text[16384];
	ssize_t size = pread(file, text, sizeof(text) - 1, 0);

	FT_EQ(dup2(real_stderr, STDERR_FILENO), STDERR_FILENO);
	close(file);
	close(real_stderr);
	FT_CHECK(size >= 0);
	text[size] = '\0';
	return text;
}

int ft_occurrences(const char *text, const char *word)
{
	int count = 0;

	for (; (text = strstr(text, word)); text++)
		count++;
	return count;
}
