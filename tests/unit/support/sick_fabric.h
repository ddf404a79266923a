#pragma once

#include "support/random_fabric.h"
#include "support/sim_bench.h"

namespace ibx {

// Leaves "leaf0"... under spines "spine0"..., and hosts "gpu0"... with one to three adapters each, one for each rail.
Graph random_cluster(Dice& dice);

// From now on the SA gives the whole tables as they are now, as if the subnet manager had not swept since.
void keep_sa_tables(SimBench& bench);

// Up to three faults anywhere: silent nodes, pulled cables, links in Init, slow links, errors, wrong table entries,
// moved LIDs, new names, a dead subnet manager. Often the SA has not heard of them. Gives what it did, for a failure's
// message.
std::string plant_faults(SimBench& bench, Dice& dice);

}  // namespace ibx
