#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# fi_settle run and env, usage errors, and the completion.
# shellcheck source=fabtests/common/lib.sh
. "$(dirname "$0")/../common/lib.sh"
use_tool
need cc

# setting NAME [VARIABLE=value...]: as a command under run sees it.
setting() {
	output env "${@:2}" "$tool" run printenv "$1"
}

# completed WORD...: what bash offers for the last word.
completed() (
	COMP_WORDS=("$tool" "$@") COMP_CWORD=$#
	# shellcheck source=contrib/completion/fi_settle
	. "$SETTLE_SOURCE/contrib/completion/fi_settle"
	_fi_settle "$tool" "${!#}"
	echo "${COMPREPLY[*]}"
)

start "$tool" run -- sh -c 'echo $$; exec cat'
expect 'the pid is kept' "$started" "$pid"
kill -TERM "$pid"
wait "$pid"
expect 'a signal reaches the command' 143 $?
expect 'the exit status is kept' 'status 42' "$(outcome "$tool" run sh -c 'exit 42')"
expect 'arguments are kept' '[a b][][--help]' \
	"$(output "$tool" run -- printf '[%s]' 'a b' '' --help)"
expect_like 'no such command' '*cannot run /no/such: No such file*status 127' \
	"$(outcome "$tool" run /no/such)"
touch "$scratch/text"
expect_like 'not executable' '*Permission denied*status 126' \
	"$(outcome "$tool" run "$scratch/text")"

expect 'the hook is set' settle "$(setting FI_HOOK)"
expect 'other hooks are kept' 'settle;perf;noop' "$(setting FI_HOOK 'FI_HOOK=perf;noop')"
expect 'the hook is not added twice' 'perf;settle' "$(setting FI_HOOK 'FI_HOOK=perf;settle')"
expect 'the path is kept' "/a:/b:$plugins" "$(setting FI_PROVIDER_PATH FI_PROVIDER_PATH=/a:/b)"
expect 'the plugins are not added twice' "$plugins:/a" \
	"$(setting FI_PROVIDER_PATH "FI_PROVIDER_PATH=$plugins:/a")"

site=$(realpath "$scratch")/site
mkdir -p "$site"/{bin,lib/libfabric}
library "$site/lib/libfabric/libsite-fi.so" <<<'int puts(const char *);
void *fi_prov_ini(void) { puts("the site plugin ran"); return 0; }'
expect_like "libfabric loads the site's plugin and ours" '*the site plugin ran*ofi_settle*' \
	"$(LD_LIBRARY_PATH=$site/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} output "$tool" run fi_info -l)"
cp "$(command -v printenv)" "$site/bin"
expect_like "the site's plugins, by the library path" "$plugins:$site/lib/libfabric*" \
	"$(setting FI_PROVIDER_PATH "LD_LIBRARY_PATH=$site/lib")"
expect_like "the site's plugins, beside the command" "$plugins:*$site/lib/libfabric*" \
	"$(setting FI_PROVIDER_PATH "PATH=$site/bin:$PATH")"

expect '--mpi chooses libfabric' $'verbs,tcp\ncm\n1' \
	"$(output "$tool" run --mpi printenv FI_PROVIDER OMPI_MCA_pml MPIR_CVAR_NOLOCAL)"
expect "--mpi keeps the user's choices" $'tcp\nob1\nstatus 1' \
	"$(FI_PROVIDER=tcp OMPI_MCA_pml=ob1 MPICH_NO_LOCAL=0 output "$tool" run --mpi \
		printenv FI_PROVIDER OMPI_MCA_pml OMPI_MCA_mtl MPIR_CVAR_NOLOCAL)"
expect 'nothing is preloaded without MPI' "${LD_PRELOAD:-status 1}" "$(setting LD_PRELOAD)"

awkward=$'/it\'s "a" $dir `id` \\ *\nnext'
for form in '' --service; do
	expect "env $form survives awkward characters" "settle $awkward:$plugins" "$(
		set -a
		eval "$(FI_PROVIDER_PATH=$awkward output "$tool" env $form)"
		printenv -0 FI_HOOK FI_PROVIDER_PATH | tr '\0' ' ' | head -c -1
	)"
done
expect_like 'env exports' "export FI_HOOK='settle'"$'\n'"export FI_PROVIDER_PATH='*'" \
	"$(output "$tool" env)"
expect_like 'env --service only assigns' $'FI_HOOK="settle"\nFI_PROVIDER_PATH="*"' \
	"$(output "$tool" env --service)"

expect_like --help 'Usage: *Examples:*Exit status*status 0' "$(outcome "$tool" --help)"
for words in run doctor 'env --service' 'pending --all' 'metrics 1'; do
	# shellcheck disable=SC2086
	expect_like "$words --help" 'Usage: *status 0' "$(outcome "$tool" $words --help)"
done
expect_like --version 'fi_settle (ofi_settle) [0-9]*.*status 0' "$(outcome "$tool" --version)"
for words in '' frob run 'run -x' 'env -x' 'doctor x' 'pending x' 'pending 0' \
	'why --json --dot' 'why --via' 'why -x' 'why --hosts=n[1-' 'why --hosts=-oX' 'why --timeout=0' \
	'pending --watch=0' 'pending 99999999999' 'metrics x'; do
	# shellcheck disable=SC2086
	expect_like "bad usage: $words" $'fi_settle: *; see fi_settle --help\nstatus 2' \
		"$(outcome "$tool" $words)"
done
codes=$'\033[2J\n\xc2\x9b'
shown='*\\x1b\[2J\\x0a\\xc2\\x9b*'
expect_like 'escape codes in a command' "$shown" "$(outcome "$tool" "$codes")"
for command in run env pending metrics; do
	expect_like "escape codes after $command" "$shown" "$(outcome "$tool" "$command" "$codes")"
done
expect_like 'env refuses escape codes' "fi_settle: ${shown}status 1" \
	"$(FI_HOOK=$codes outcome "$tool" env)"
"$tool" env >/dev/full 2>/dev/null
expect 'output that cannot be written' 1 $?

expect 'completion of commands' pending "$(completed p)"
expect 'completion of options' --json "$(completed pending --j)"
expect_like 'completion after run' '*printenv*' "$(completed run -- printen)"
start "$mock" none
expect_like 'completion of pids' "* $pid *" " $(completed metrics '') "
stop
finish
