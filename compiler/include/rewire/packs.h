// The rules that come with Rewire. Link with rewire-packs.
#ifndef REWIRE_PACKS_H
#define REWIRE_PACKS_H

#include "rewire/error.h"

typedef struct rw_pack rw_pack;

RW_API const rw_pack *rw_shipped_pack(void);

#endif
