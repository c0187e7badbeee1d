# Turns the text of a --help into roff: titles, options with their descriptions, prose, and
# indented lines, which stay as they are.

function enter(next_kind) {
	if (kind == next_kind)
		return
	if (kind == "verbatim")
		print ".fi"
	if (next_kind == "verbatim" || next_kind == "prose")
		print ".PP"
	if (next_kind == "verbatim")
		print ".nf"
	kind = next_kind
}

function escaped(text) {
	gsub(/\\/, "\\e", text)
	gsub(/-/, "\\-", text)
	gsub(/'/, "\\(aq", text)
	return "\\&" text
}

function trimmed(text) {
	sub(/^ +/, "", text)
	return text
}

/^$/ { enter(""); next }

/^[A-Z][^.]*:$/ {
	enter("")
	print ".SS " escaped(substr($0, 1, length($0) - 1))
	next
}

match($0, /^  (-[A-Za-z0-9], |    )--[^ ]+( [^ ]+)?/) {
	enter("option")
	print ".TP\n\\fB" escaped(trimmed(substr($0, 1, RLENGTH))) "\\fR"
	if (length($0) > RLENGTH)
		print escaped(trimmed(substr($0, RLENGTH + 1)))
	next
}

kind == "option" { print escaped(trimmed($0)); next }

{
	enter(/^( |[Uu]sage:)/ ? "verbatim" : "prose")
	print escaped($0)
}

END { enter("") }
