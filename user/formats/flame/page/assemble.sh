#!/bin/sh
# Usage: assemble.sh PAGE.html FILE.css... FILE.js...
# Prints the page with the styles and scripts inside it, under a content security policy that allows
# nothing else. The scripts become one module, so their imports (a line each) and exports go.
set -eu

page=$1
shift
style=
script=
for file; do
	case $file in
	*.css) style=$(printf '%s\n' "$style" && cat "$file") ;;
	*.js) script=$(printf '%s\n' "$script" && sed -e '/^import /d' -e 's/^export //' "$file") ;;
	esac
done

digest() {
	printf '%s' "$1" | sha256sum | cut -d' ' -f1 | tr a-f A-F | basenc --base16 -d | base64
}

policy="default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:"
policy="$policy; style-src 'sha256-$(digest "$style")'; script-src 'sha256-$(digest "$script")'"

while IFS= read -r line; do
	case $line in
	'<!-- policy -->') printf '<meta http-equiv="Content-Security-Policy" content="%s">\n' "$policy" ;;
	'<!-- style -->') printf '<style>%s</style>\n' "$style" ;;
	'<!-- script -->') printf '<script type="module">%s</script>\n' "$script" ;;
	'<!-- data -->') break ;;
	*) printf '%s\n' "$line" ;;
	esac
done < "$page"
