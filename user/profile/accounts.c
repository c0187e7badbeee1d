#include "profile/accounts.h"

#define ACCOUNT_KIND(name, ...) {#name, __VA_ARGS__},
#define LOSS_KIND(id, name, advice) {name, advice},

const struct account_kind account_kinds[] = {ACCOUNTS(ACCOUNT_KIND, ACCOUNT_KIND, ACCOUNT_KIND)};
const struct loss_kind loss_kinds[] = {LOSSES(LOSS_KIND)};
