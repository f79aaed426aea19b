/* Pith: fine-tune, run and explain core-periphery vision transformers. */
#ifndef PITH_PITH_H
#define PITH_PITH_H

#include "pith/bench.h"
#include "pith/cluster.h"
#include "pith/correlate.h"
#include "pith/export.h"
#include "pith/graph.h"
#include "pith/hcore.h"
#include "pith/hypercore.h"
#include "pith/inspect.h"
#include "pith/model.h"
#include "pith/options.h"
#include "pith/status.h"
#include "pith/sweep.h"
#include "pith/train.h"

#endif
