// Edits that keep a graph clean, and the worklist of the nodes that they may have affected.
#pragma once

#include "runtime/graph/graph.h"

enum { RW_FAR = UINT8_MAX }; // the `distance` of a node that no edit has affected

// A value with more users than this is not searched for further roots, nor watched.
enum { RW_MAX_SEARCHED_USERS = 64 };

typedef struct rw_queued {
    uint64_t key;
    rw_node *node;
} rw_queued;

typedef struct rw_editor {
    rw_model *model;
    // Infers a node as rw_facts_infer does. What packs declare of it takes the matcher to work out.
    bool (*infer)(const void *inference, rw_node *node, bool original);
    const void *inference;
    bool queueing;  // off while every node is still to be visited anyway
    uint32_t clock; // how many phases have ended
    RW_VECTOR(rw_queued) heap;
    RW_VECTOR(rw_node *) dying;
    RW_VECTOR(rw_node *) farsighted;
    rw_map fitting; // private operators, by the likeness of each node whose body could be built
} rw_editor;

void rw_editor_queue(rw_editor *editor, rw_node *node, uint8_t distance);
void rw_editor_queue_users(rw_editor *editor, const rw_value *value, uint8_t distance);

// The queued node that comes earliest in the model, or NULL.
rw_node *rw_editor_next(rw_editor *editor);

// Queues the users of a watched value, now that they have changed.
void rw_editor_wake(rw_editor *editor, rw_value *value);

// Has the rules tried at this node again after any edit, however far away. It may be NULL.
void rw_editor_watch_all(rw_editor *editor, rw_node *node);

// Puts a value in the place of an equal one. The old one's producer is left for rw_editor_prune.
void rw_editor_replace(rw_editor *editor, rw_value *old, rw_value *value);

// Removes a node if nothing needs it, and then all that only it needed.
void rw_editor_prune(rw_editor *editor, rw_node *node);
