/* Holds a saved kallsyms and a saved list of modules against each other. */
#pragma once

#include "resolve/kernel/kallsyms.h"
#include "resolve/kernel/survey.h"

/* Warns where they disagree, and takes out of each what can then not be trusted. */
bool cross_check_modules(const struct survey_request *request, struct kallsyms *kallsyms,
			 module_listing *listing, struct error *err);
