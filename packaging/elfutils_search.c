/*
 * The static libraries of elfutils 0.192, which Debian 13 has, call these wrappers of <search.h>
 * but leave them out. This file is linked from an archive after them, so only where it is needed.
 */
#include <search.h>
#include <stddef.h>

/* A build with elfutils' experimental thread safety has a lock after this, which we leave alone. */
struct search_tree {
	void *root;
};

typedef int compare_keys(const void *, const void *);
typedef void *search_step(const void *key, struct search_tree *tree, compare_keys *compare);
typedef void tree_ending(struct search_tree *tree, void (*free_key)(void *));

search_step eu_tsearch, eu_tfind, eu_tdelete;
tree_ending eu_tdestroy, eu_search_tree_fini;
void eu_search_tree_init(struct search_tree *tree);

void *eu_tsearch(const void *key, struct search_tree *tree, compare_keys *compare)
{
	return tsearch(key, &tree->root, compare);
}

void *eu_tfind(const void *key, struct search_tree *tree, compare_keys *compare)
{
	return tfind(key, &tree->root, compare);
}

void *eu_tdelete(const void *key, struct search_tree *tree, compare_keys *compare)
{
	return tdelete(key, &tree->root, compare);
}

void eu_tdestroy(struct search_tree *tree, void (*free_key)(void *))
{
	tdestroy(tree->root, free_key);
	tree->root = NULL;
}

void eu_search_tree_init(struct search_tree *tree)
{
	tree->root = NULL;
}

void eu_search_tree_fini(struct search_tree *tree, void (*free_key)(void *))
{
	eu_tdestroy(tree, free_key);
}
