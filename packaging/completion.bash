# shellcheck shell=bash
# Bash completion for kprobe-prof. It asks the program itself for commands, options and events.

_kprobe_prof_offer() {
	mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "$1" -- "$cur")
}

# Names come from files, and compgen would expand them, so only plain characters are kept.
_kprobe_prof_list() {
	"${words[0]}" list "$1" 2>/dev/null | grep -oE '^[[:alnum:]_:./+-]+'
}

_kprobe_prof_event() {
	local kind=${cur%%:*} rest=${cur#*:} path
	case $cur in
	usdt:*:*)
		# A probe can be named with its provider or without.
		_kprobe_prof_offer "$(_kprobe_prof_list "usdt:${rest%%:*}" | sed 'p; s/:[^:]*\(:[^:]*\)$/\1/')"
		;;
	uprobe:*:* | call:[/.]*:*) _kprobe_prof_offer "$(_kprobe_prof_list "$cur*")" ;;
	uprobe:* | usdt:* | call:[/.]*)
		compopt -o nospace
		while IFS= read -r path; do
			[[ -d $path ]] && path+=/ || path+=:
			COMPREPLY+=("$kind:$(printf %q "$path")")
		done < <(compgen -f -- "${rest:-/}")
		;;
	*)
		_kprobe_prof_offer "$(_kprobe_prof_list "$cur*" | sed -E 's/:PATH:.*/:/; s/(call:)(NAME|FUNCTION|.PATH.*)$/\1/')"
		[[ ${COMPREPLY[0]-} != *: ]] || compopt -o nospace
		;;
	esac
}

# Completes a value, given the name that --help has for it.
_kprobe_prof_value() {
	case $prev in
	-e | --event)
		_kprobe_prof_event
		__ltrim_colon_completions "$cur"
		;;
	--during)
		if [[ $cur == *:* ]]; then
			prev=--event _kprobe_prof_value
		else
			_kprobe_prof_offer 'syscall: call:'
			compopt -o nospace 2>/dev/null
		fi
		;;
	-p | --pid | -t | --tid) _pids ;;
	*)
		case $1 in
		*DIR) _filedir -d ;;
		*FILE | *PATH) _filedir ;;
		*'|'*) _kprobe_prof_offer "${1//|/ }" ;;
		esac
		;;
	esac
}

_kprobe_prof() {
	local cur prev words cword help commands value index
	_init_completion -s -n : || return

	for ((index = 1; index < cword; index++)); do
		if [[ ${words[index]} == -- ]]; then
			while [[ ${COMP_WORDS[index]} != -- ]]; do ((index++)); done
			_command_offset $((index + 1))
			return
		fi
	done

	help=$("${words[0]}" --help 2>/dev/null)
	commands=$(sed -n '/^Commands:/,/^$/s/^ *kprobe-prof \([a-z]*\).*/\1/p' <<<"$help")
	if ((cword > 1)) && grep -qxF -- "${words[1]}" <<<"$commands"; then
		help=$("${words[0]}" "${words[1]}" --help 2>/dev/null)
	fi

	# One line for each option: "-d, --duration TIME".
	help=$(grep -oE '^  (-., |    )--[^ ]+( [^ ]+)?' <<<"$help")
	value=$(awk -v option="$prev" '$NF !~ /^--/ && ($1 == option "," || $(NF - 1) == option) {
		print $NF }' <<<"$help")
	if [[ $value ]]; then
		_kprobe_prof_value "$value"
	elif [[ $cur == -* ]]; then
		_kprobe_prof_offer "$(grep -oE -- '--[^ ]+' <<<"$help")"
	elif ((cword == 1)); then
		_kprobe_prof_offer "$commands"
	else
		_filedir
	fi
}

complete -F _kprobe_prof kprobe-prof
