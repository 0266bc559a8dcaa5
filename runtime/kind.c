#include "runtime/kind.h"

const struct kind_info kinds[KIND_COUNT] = {
    [KIND_UNKNOWN] = {"unknown", "", 0, 0},
    [KIND_PROBE] = {"probe", "", 0, 0},
    [KIND_DATA] = {"data", "", 1, 1},
    [KIND_DATA2] = {"data2", "", 2, 2},
    [KIND_TAG] = {"tag", "", 2, 0},
    [KIND_SCOPE] = {"scope", ".begin", 0, 0},
    [KIND_SCOPE_END] = {"scope", ".end", 0, 0},
    [KIND_BEGIN] = {"begin", "", 0, 0},
    [KIND_BEGIN_AT] = {"begin_at", "", 1, 0},
    [KIND_END] = {"end", "", 0, 0},
    [KIND_CANCEL] = {"cancel", "", 0, 0},
    [KIND_TXN_SCOPE] = {"txn_scope", ".begin", 0, 0},
    [KIND_TXN_SCOPE_END] = {"txn_scope", ".end", 0, 0},
    [KIND_SUSPEND] = {"suspend", "", 1, 0},
    [KIND_FANOUT] = {"fanout", "", 1, 0},
    [KIND_PARK] = {"park", "", 1, 0},
    [KIND_RESUME] = {"resume", "", 1, 0},
    [KIND_ARRIVED] = {"begin_at", ".arrived", 0, 0},
};
