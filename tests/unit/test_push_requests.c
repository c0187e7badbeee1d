#include "unit.h"

#include "deliver/push/requests.h"
#include "saved_profiles.h"

#include <endian.h>
#include <push.pb-c.h>

#define START_NS (1700000000 * NS_PER_SECOND)
#define PERIOD_NS UINT64_C(10101010)
#define SERVER_BURST_BYTES (2 * MIB)

struct received {
	size_t requests, profiles, stacks;
	uint64_t total;
};

static struct profile *window_of(size_t stacks, int name_length)
{
	struct error err;
	struct profile *window = profile_new(&err);
	struct profile_sample sample = {0};
	struct profile_event event = {profile_add_string(window, "cpu"),
				      profile_add_string(window, "samples"),
				      profile_add_string(window, "nanoseconds"), PERIOD_NS};
	char name[KIB];

	profile_add_event(window, &event);
	window->origin.start_unix_ns = START_NS;
	for (size_t i = 0; i < stacks; i++) {
		snprintf(name, sizeof(name), "f%0*zu", name_length, i);

		location_id frames[] = {profile_add_marker(window, "main"),
					profile_add_marker(window, name)};

		profile_split_stack(window, frames, ARRAY_SIZE(frames), &sample);
		profile_add_sample(window, &sample, (struct sample_values){1, 1});
	}
	return window;
}

/* Gives the size before compression, which a gzip stream ends with. */
static size_t receive_profile(ProtobufCBinaryData pprof, struct received *received)
{
	struct error err;
	AUTO(profile_free) struct profile *part = profile_from_bytes(pprof.data, pprof.len, &err);
	uint32_t size;

	assert_non_null(part);
	assert_in_range(profile_sample_count(part), 1, PUSH_MAX_STACKS_PER_PROFILE);
	assert_int_equal(part->origin.start_unix_ns, START_NS + received->profiles++ * NS_PER_MS);
	received->stacks += profile_sample_count(part);
	for (uint32_t i = 0; i < profile_sample_count(part); i++)
		received->total += profile_values(part, i).weight;
	memcpy(&size, pprof.data + pprof.len - sizeof(size), sizeof(size));
	return le32toh(size);
}

static struct received push(size_t stacks, int name_length)
{
	AUTO(profile_free) struct profile *window = window_of(stacks, name_length);
	struct received received = {0};
	request_bodies bodies = {0};
	struct error err;

	assert_true(requests_encode(window, &(struct naming){0}, &(label_list){0}, &bodies, &err));
	VEC_FOR_EACH(body, &bodies) {
		Push__Request *request = push__request__unpack(NULL, body->size, body->data);
		size_t bytes = 0;

		for (size_t i = 0; i < request->n_series; i++)
			bytes += receive_profile(request->series[i]->samples[0]->gzipped_pprof,
						 &received);
		assert_in_range(bytes, 1, SERVER_BURST_BYTES);
		push__request__free_unpacked(request, NULL);
	}
	received.requests = bodies.count;
	request_bodies_clear(&bodies);
	assert_int_equal(received.stacks, stacks);
	assert_int_equal(received.total, stacks * PERIOD_NS);
	return received;
}

TEST(an_empty_window_makes_no_request)
{
	assert_int_equal(push(0, 1).requests, 0);
}

TEST(too_many_stacks_are_split_among_profiles)
{
	assert_int_equal(push(PUSH_MAX_STACKS_PER_PROFILE, 1).profiles, 1);
	assert_int_equal(push(PUSH_MAX_STACKS_PER_PROFILE + 1, 1).profiles, 2);
}

TEST(too_many_bytes_are_split_among_requests)
{
	assert_int_equal(push(5000, 900).requests, 4);
}

TEST(a_long_window_is_stamped_five_minutes_before_its_end)
{
	AUTO(profile_free) struct profile *window = window_of(1, 1);
	request_bodies bodies = {0};
	struct error err;

	window->origin.duration_ns = 7200 * NS_PER_SECOND;
	window->origin.start_unix_ns = START_NS + 300 * NS_PER_SECOND - window->origin.duration_ns;
	assert_true(requests_encode(window, &(struct naming){0}, &(label_list){0}, &bodies, &err));

	Push__Request *request =
		push__request__unpack(NULL, bodies.items->size, bodies.items->data);

	/* It requires a stamp of START_NS. */
	receive_profile(request->series[0]->samples[0]->gzipped_pprof, &(struct received){0});
	push__request__free_unpacked(request, NULL);
	request_bodies_clear(&bodies);
}

TEST(a_container_is_a_label_and_a_thread_cannot_pass_for_one)
{
	AUTO(profile_free) struct profile *window = window_of(0, 1);
	struct profile_sample inside = {0}, outside = {0};
	request_bodies bodies = {0};
	struct error err;

	inside.labels[LABEL_CONTAINER] = profile_add_string(window, "shop/web/nginx");
	inside.labels[LABEL_COMM] = outside.labels[LABEL_COMM] =
		profile_add_string(window, "[container a/b]");
	profile_add_sample(window, &inside, (struct sample_values){2, 2});
	profile_add_sample(window, &outside, (struct sample_values){1, 1});
	assert_true(requests_encode(window, &(struct naming){0}, &(label_list){0}, &bodies, &err));

	Push__Request *request =
		push__request__unpack(NULL, bodies.items->size, bodies.items->data);
	ProtobufCBinaryData pprof = request->series[0]->samples[0]->gzipped_pprof;
	AUTO(profile_free) struct profile *part = profile_from_bytes(pprof.data, pprof.len, &err);

	assert_int_equal(profile_sample_count(part), 2);
	for (uint32_t i = 0; i < 2; i++)
		assert_string_equal(
			profile_string(part, profile_sample(part, i)->labels[LABEL_CONTAINER]),
			profile_values(part, i).weight == 2 * PERIOD_NS ? "shop/web/nginx" : "");
	push__request__free_unpacked(request, NULL);
	request_bodies_clear(&bodies);
}

RUN_TESTS(cmocka_unit_test(a_container_is_a_label_and_a_thread_cannot_pass_for_one),
	  cmocka_unit_test(a_long_window_is_stamped_five_minutes_before_its_end),
	  cmocka_unit_test(an_empty_window_makes_no_request),
	  cmocka_unit_test(too_many_stacks_are_split_among_profiles),
	  cmocka_unit_test(too_many_bytes_are_split_among_requests))
