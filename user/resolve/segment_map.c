/*
 * A treap ordered by start and birth. Each node knows how far its subtree reaches in space and in
 * time, so a search skips the thousands of dead claims that a reused address collects.
 */
#include "resolve/segment_map.h"

#include "util/basics.h"
#include "util/scope.h"

struct claim_node {
	struct claim claim;
	struct claim_node *left, *right;
	uint64_t serial;
	uint64_t highest_end, first_born, last_died;
};

/* Addresses and times, with both ends included. */
struct window {
	uint64_t low, high;
	uint64_t first, last;
};

/* Stands in for the treap's random weight: the finaliser of splitmix64. */
static uint64_t weight_of(const struct claim_node *node)
{
	uint64_t mixed = (node->serial ^ node->serial >> 30) * UINT64_C(0xbf58476d1ce4e5b9);

	mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
	return mixed ^ mixed >> 31;
}

static void cover_child(struct claim_node *node, const struct claim_node *child)
{
	if (!child)
		return;
	node->highest_end = MAX(node->highest_end, child->highest_end);
	node->first_born = MIN(node->first_born, child->first_born);
	node->last_died = MAX(node->last_died, child->last_died);
}

static struct claim_node *refresh(struct claim_node *node)
{
	node->highest_end = node->claim.end;
	node->first_born = node->claim.born;
	node->last_died = node->claim.died;
	cover_child(node, node->left);
	cover_child(node, node->right);
	return node;
}

static bool sorts_before(const struct claim *a, const struct claim *b)
{
	return a->start != b->start ? a->start < b->start : a->born < b->born;
}

static void split(struct claim_node *tree, const struct claim *at, struct claim_node **before,
		  struct claim_node **after)
{
	if (!tree) {
		*before = *after = NULL;
	} else if (sorts_before(at, &tree->claim)) {
		split(tree->left, at, before, &tree->left);
		*after = refresh(tree);
	} else {
		split(tree->right, at, &tree->right, after);
		*before = refresh(tree);
	}
}

static struct claim_node *join(struct claim_node *before, struct claim_node *after)
{
	if (!before || !after)
		return before ? before : after;
	if (weight_of(before) > weight_of(after)) {
		before->right = join(before->right, after);
		return refresh(before);
	}
	after->left = join(before, after->left);
	return refresh(after);
}

bool segment_map_add(struct segment_map *map, const struct claim *claim)
{
	struct claim_node *node = malloc(sizeof(*node)), *before, *after;

	if (!node)
		return false;
	*node = (struct claim_node){.claim = *claim, .serial = ++map->added};
	split(map->root, claim, &before, &after);
	map->root = join(join(before, refresh(node)), after);
	map->count++;
	return true;
}

struct dropping {
	uint64_t time;
	const time_list *needed; /* sorted */
	claim_release_fn *release;
};

static int against_lifetime(const void *key, const void *element)
{
	const struct claim *claim = key;
	uint64_t time = *(const uint64_t *)element;

	return time < claim->born ? 1 : -(time >= claim->died);
}

static bool is_needed(const struct claim *claim, const time_list *needed)
{
	return needed->count && bsearch(claim, needed->items, needed->count, sizeof(*needed->items),
					against_lifetime);
}

static struct claim_node *drop_dead(struct segment_map *map, struct claim_node *node,
				    const struct dropping *drop)
{
	if (!node)
		return NULL;
	node->left = drop_dead(map, node->left, drop);
	node->right = drop_dead(map, node->right, drop);
	if (node->claim.died > drop->time || is_needed(&node->claim, drop->needed))
		return refresh(node);

	struct claim_node *rest = join(node->left, node->right);

	if (drop->release)
		drop->release(node->claim.payload);
	free(node);
	map->count--;
	return rest;
}

static int by_time(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

void segment_map_forget_except(struct segment_map *map, uint64_t time, time_list *needed,
			       claim_release_fn *release)
{
	VEC_SORT(needed, by_time);
	map->root = drop_dead(map, map->root, &(struct dropping){time, needed, release});
}

void segment_map_forget(struct segment_map *map, uint64_t time, claim_release_fn *release)
{
	segment_map_forget_except(map, time, &(time_list){0}, release);
}

void segment_map_clear(struct segment_map *map, claim_release_fn *release)
{
	segment_map_forget(map, SEGMENT_FOREVER, release);
}

static bool subtree_reaches(const struct claim_node *node, const struct window *window)
{
	return node && node->highest_end > window->low && node->first_born <= window->last &&
	       node->last_died > window->first;
}

static bool claim_touches(const struct claim *claim, const struct window *window)
{
	return claim->start < claim->end && claim->born < claim->died &&
	       claim->start <= window->high && claim->end > window->low &&
	       claim->born <= window->last && claim->died > window->first;
}

static void end_within(struct claim_node *node, const struct window *window,
		       claim_filter_fn *filter, const void *context)
{
	if (!subtree_reaches(node, window))
		return;
	end_within(node->left, window, filter, context);
	if (node->claim.start <= window->high)
		end_within(node->right, window, filter, context);
	if (claim_touches(&node->claim, window) && (!filter || filter(&node->claim, context)))
		node->claim.died = window->first;
	refresh(node);
}

void segment_map_end(struct segment_map *map, uint64_t start, uint64_t end, uint64_t time,
		     claim_filter_fn *filter, const void *context)
{
	if (start < end)
		end_within(map->root, &(struct window){start, end - 1, time, time}, filter,
			   context);
}

void segment_map_cut(struct segment_map *map, uint64_t time, claim_filter_fn *filter,
		     const void *context)
{
	end_within(map->root, &(struct window){0, UINT64_MAX, time, SEGMENT_FOREVER}, filter,
		   context);
}

static bool is_stronger(const struct claim_node *a, const struct claim_node *b)
{
	uint64_t a_size = a->claim.end - a->claim.start, b_size = b->claim.end - b->claim.start;

	if (a->claim.priority != b->claim.priority)
		return a->claim.priority > b->claim.priority;
	return a_size != b_size ? a_size < b_size : a->serial > b->serial;
}

static const struct claim_node *strongest_within(const struct claim_node *node,
						 const struct window *window,
						 const struct claim_node *best)
{
	while (subtree_reaches(node, window)) {
		best = strongest_within(node->left, window, best);
		if (node->claim.start > window->high)
			break;
		if (claim_touches(&node->claim, window) && (!best || is_stronger(node, best)))
			best = node;
		node = node->right;
	}
	return best;
}

struct claim_match segment_map_find(const struct segment_map *map, uint64_t address, uint64_t first,
				    uint64_t last)
{
	const struct claim_node *best =
		strongest_within(map->root, &(struct window){address, address, first, last}, NULL);

	if (!best)
		return (struct claim_match){0};
	/* It had the address while it lived, so any other moment of the span was another's. */
	if (best->claim.born > first || best->claim.died <= last)
		return (struct claim_match){.ambiguous = true};
	return (struct claim_match){.claim = &best->claim};
}

typedef VEC(const struct claim_node *) node_list;

/* `alive` has room for every node. */
static void list_alive(const struct claim_node *node, const struct window *window, node_list *alive)
{
	if (!subtree_reaches(node, window))
		return;
	list_alive(node->left, window, alive);
	if (claim_touches(&node->claim, window))
		alive->items[alive->count++] = node;
	list_alive(node->right, window, alive);
}

/* A binary heap with the strongest on top. It has room for every node. */
static void heap_push(node_list *heap, const struct claim_node *node)
{
	size_t at = heap->count++;

	for (; at && is_stronger(node, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = node;
}

static void heap_pop(node_list *heap)
{
	const struct claim_node *moved = heap->items[--heap->count];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
		if (child + 1 < heap->count &&
		    is_stronger(heap->items[child + 1], heap->items[child]))
			child++;
		if (!is_stronger(heap->items[child], moved))
			break;
		heap->items[at] = heap->items[child];
	}
	heap->items[at] = moved;
}

static bool append_segment(segment_list *segments, struct segment segment)
{
	struct segment *last = segments->count ? &segments->items[segments->count - 1] : NULL;

	if (!last || last->claim != segment.claim)
		return VEC_PUSH(segments, segment);
	last->end = segment.end;
	return true;
}

/* Walks up the addresses, holding in `open` the claims that have begun. */
static bool sweep(const node_list *alive, node_list *open, segment_list *segments)
{
	uint64_t at = 0;

	for (size_t next = 0; next < alive->count || open->count;) {
		uint64_t next_start =
			next < alive->count ? alive->items[next]->claim.start : UINT64_MAX;

		if (!open->count || (next < alive->count && next_start == at)) {
			at = next_start;
			heap_push(open, alive->items[next++]);
		} else if (open->items[0]->claim.end <= at) {
			heap_pop(open);
		} else {
			const struct claim *owner = &open->items[0]->claim;
			uint64_t end = MIN(owner->end, next_start);

			if (!append_segment(segments, (struct segment){at, end, owner}))
				return false;
			at = end;
		}
	}
	return true;
}

bool segment_map_flatten(const struct segment_map *map, uint64_t time, segment_list *segments)
{
	AUTO_FREE const struct claim_node **room =
		calloc(2 * map->count + 1, sizeof(const struct claim_node *));

	if (!room)
		return false;

	node_list alive = {.items = room}, open = {.items = room + map->count};

	list_alive(map->root, &(struct window){0, UINT64_MAX, time, time}, &alive);
	return sweep(&alive, &open, segments);
}
