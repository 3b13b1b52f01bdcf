#include "rewire/packs.h"

#include "patterns/pack/shipped_pack.h"

const rw_pack *rw_shipped_pack(void) {
    return &rw_shipped;
}
