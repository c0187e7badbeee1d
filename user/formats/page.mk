# Joins the flame graph page's markup, styles and scripts into the bytes that flame/html.c includes.

PAGE := user/formats/flame/page
PAGE_STYLES := $(sort $(wildcard $(PAGE)/*.css))
# Only main.js runs anything as it loads, so the order of the others does not matter.
PAGE_SCRIPTS := $(filter-out %/main.js,$(sort $(wildcard $(PAGE)/*.js))) $(wildcard $(PAGE)/main.js)

GENERATED += $(GEN)/flame_page.inc

$(GEN)/flame_page.html: $(PAGE)/assemble.sh $(PAGE)/page.html $(PAGE_STYLES) $(PAGE_SCRIPTS)
	$(call step,GEN)sh $^ > $@

$(GEN)/flame_page.inc: $(GEN)/flame_page.html
	$(call step,GEN)od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' > $@
