/* Lists of CPUs, which can be sparse. */
#pragma once

#include "collect/config.h"

/* Appends the numbers of a list in the kernel's form: "0-3,8". */
bool cpus_parse(const char *text, id_list *cpus, struct error *err);
bool cpus_online(id_list *cpus, struct error *err);
bool id_list_has(const id_list *ids, int id);
