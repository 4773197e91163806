"""Invented tables whose number of separated groups is known by construction.

`CASES` maps each generator, called as `generator(rng, rows)`, to that number; 1 means no groups. The families in
`HELD_OUT` played no part in the choice of the method or of its constants, and one that leads to a change leaves it.
"""

import numpy as np
import pandas as pd

CASES = {}
HELD_OUT = set()


def case(groups, *, held_out=False):
    def register(generator):
        CASES[generator] = groups
        if held_out:
            HELD_OUT.add(generator)
        return generator

    return register


def rotate(rng, table):
    return table @ np.linalg.qr(rng.normal(size=(table.shape[1],) * 2))[0]


def cloud(rng, rows, columns, correlation):
    shared, own = rng.normal(size=(rows, 1)), rng.normal(size=(rows, columns))
    return np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own


def centres(rng, rows, columns, distance, shares):
    """For each row, the centre of its group. All centres are `distance` apart."""
    corners = rotate(rng, np.eye(len(shares), columns)) * distance / np.sqrt(2)
    return corners[rng.choice(len(shares), rows, p=np.divide(shares, sum(shares)))]


def blobs(rng, rows, columns, distance, shares):
    return centres(rng, rows, columns, distance, shares) + rng.normal(size=(rows, columns))


def along(rng, rows, corners, noise):
    """Points spread evenly along a path through the corners."""
    corners = np.array(corners, dtype=float)
    reached = np.r_[0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum()]
    walked = rng.uniform(0, reached[-1], rows)
    return blur(rng, np.column_stack([np.interp(walked, reached, column) for column in corners.T]), noise)


def blur(rng, table, noise):
    return table + noise * rng.normal(size=table.shape)


def circle(angles):
    return np.c_[np.cos(angles), np.sin(angles)]


def with_noise(rng, table, columns):
    return np.c_[table, rng.normal(size=(len(table), columns))]


# No groups: awkward columns.


@case(1)
def one_flat_column(rng, rows):
    return rng.uniform(size=(rows, 1))


@case(1)
def twenty_flat_columns(rng, rows):
    return rng.uniform(size=(rows, 20))


@case(1)
def twenty_columns_three_factors(rng, rows):
    return blur(rng, rng.normal(size=(rows, 3)) @ rng.normal(size=(3, 20)), 0.5)


@case(1)
def pareto_wealth(rng, rows):
    return rng.pareto(1.2, (rows, 1)) * rng.lognormal(0, 0.4, (rows, 4))


@case(1)
def cauchy_columns(rng, rows):
    return rng.standard_cauchy((rows, 3))


@case(1)
def signed_skewed_balances(rng, rows):
    return 1000 * (np.exp(cloud(rng, rows, 4, 0.6)) - 0.7)


@case(1)
def zeros_at_random(rng, rows):
    return np.exp(5 + 0.5 * cloud(rng, rows, 5, 0.5)) * (rng.uniform(size=(rows, 5)) > [0.2, 0.4, 0.5, 0.6, 0.9])


@case(1)
def zeros_in_two_columns_at_once(rng, rows):
    table = 50 + 8 * cloud(rng, rows, 4, 0.4)
    table[rng.uniform(size=rows) < 0.4, :2] = 0
    return table


@case(1)
def zeros_at_the_low_end(rng, rows):
    latent = cloud(rng, rows, 3, 0.8)
    return np.where(latent > [-0.5, 0.3, -9], np.exp(3 + 0.4 * latent), 0)


@case(1)
def zero_inflated_counts(rng, rows):
    return rng.poisson(12 * np.exp(0.3 * cloud(rng, rows, 3, 0.7))) * (rng.uniform(size=(rows, 3)) > 0.35) * 1.0


@case(1)
def floors_and_ceilings(rng, rows):
    return cloud(rng, rows, 4, 0.7).clip(-0.7, 0.7)


@case(1)
def binary_flags(rng, rows):
    latent = cloud(rng, rows, 6, 0.6)
    return np.c_[latent[:, :2], latent[:, 2:] > [0, 0.5, -0.5, 1.5]]


@case(1)
def ratings_that_agree(rng, rows):
    return np.round(3 + 1.5 * cloud(rng, rows, 8, 0.95)).clip(1, 5)


@case(1)
def heaped_amounts(rng, rows):
    amounts = np.exp(4 + 0.5 * cloud(rng, rows, 2, 0.5))
    steps = rng.choice([1, 10, 50], (rows, 2), p=[0.4, 0.4, 0.2])
    return np.round(amounts / steps) * steps


@case(1)
def price_list(rng, rows):
    latent = cloud(rng, rows, 3, 0.6)
    prices = np.array([4.99, 9.99, 12.99, 49.0, 59.0, 199.0])
    return np.c_[prices[np.digitize(latent[:, 0], [-1.2, -0.5, 0, 0.5, 1.2])], latent[:, 1:]]


@case(1)
def ratios_of_small_counts(rng, rows):
    trials = 1 + rng.poisson(3, rows)
    return np.c_[rng.binomial(trials, 0.4) / trials, rng.binomial(trials, 0.7) / trials, trials]


@case(1)
def copied_rows(rng, rows):
    return rng.normal(size=(rows // 12, 3))[rng.integers(rows // 12, size=rows)]


@case(1)
def tight_core_in_a_halo(rng, rows):
    return rng.normal(size=(rows, 3)) * rng.choice([0.2, 3], (rows, 1))


def as_categories(codes, numbers):
    return pd.DataFrame(numbers).add_prefix("x").join(pd.DataFrame(codes).add_prefix("c").astype("category"))


@case(1)
def one_category(rng, rows):
    return as_categories(rng.integers(4, size=(rows, 1)), rng.normal(size=(rows, 2)))


@case(1)
def unrelated_categories(rng, rows):
    return as_categories(rng.integers([2, 3, 3, 4, 6], size=(rows, 5)), rng.normal(size=(rows, 1)))


@case(1)
def town_region_and_country(rng, rows):
    return as_categories(rng.integers(12, size=(rows, 1)) // [1, 2, 6], rng.normal(size=(rows, 2)))


@case(1)
def bands_of_one_gradient(rng, rows):
    return as_categories(np.digitize(cloud(rng, rows, 5, 0.8), [-0.5, 0.5]), rng.normal(size=(rows, 1)))


@case(1)
def flags_of_one_gradient(rng, rows):
    return (cloud(rng, rows, 7, 0.8) > rng.normal(0, 0.3, 7)).astype(float)


@case(1)
def one_service_measured_four_ways(rng, rows):
    return np.c_[np.exp(cloud(rng, rows, 4, 0.5) / 2) * (rng.uniform(size=(rows, 1)) < 0.5), rng.normal(size=rows)]


# No groups: awkward shapes.


@case(1)
def right_angle(rng, rows):
    return along(rng, rows, [(0, 10), (0, 0), (10, 0)], 0.3)


@case(1)
def one_product_or_the_other(rng, rows):
    return np.abs(along(rng, rows, [(0.5, 10), (0.5, 0.5), (10, 0.5)], 0.3))


@case(1)
def positive_spokes(rng, rows):
    return 1.5 + blur(rng, rng.uniform(0, 6, (rows, 1)) * np.eye(3)[rng.integers(3, size=rows)], 0.3)


@case(1)
def narrow_vee(rng, rows):
    return along(rng, rows, [(-2, 10), (0, 0), (2, 10)], 0.25)


@case(1)
def ring_among_noise(rng, rows):
    return with_noise(rng, blur(rng, circle(rng.uniform(0, 2 * np.pi, rows)), 0.08), 4)


@case(1)
def horseshoe_among_noise(rng, rows):
    return with_noise(rng, along(rng, rows, [(0, 8), (0, 0), (4, 0), (4, 8)], 0.3), 8)


@case(1)
def zigzag(rng, rows):
    return along(rng, rows, [(0, 0), (2, 4), (4, 0), (6, 4), (8, 0), (10, 4)], 0.2)


@case(1)
def ring(rng, rows):
    return blur(rng, circle(rng.uniform(0, 2 * np.pi, rows)), 0.05)


@case(1)
def spiral(rng, rows):
    angles = np.sqrt(rng.uniform(4, 170, rows))
    return blur(rng, angles[:, None] * circle(angles), 0.3)


@case(1)
def wave(rng, rows):
    time = rng.uniform(0, 4 * np.pi, rows)
    return blur(rng, np.c_[time, np.sin(time)], 0.12)


@case(1)
def helix(rng, rows):
    angles = rng.uniform(0, 4 * np.pi, rows)
    return blur(rng, np.c_[circle(angles), angles / 4], 0.1)


@case(1)
def three_spokes(rng, rows):
    return blur(rng, rng.uniform(0, 5, (rows, 1)) * np.eye(3)[rng.integers(3, size=rows)], 0.25)


@case(1)
def parabola(rng, rows):
    time = rng.uniform(-1, 1, rows)
    return blur(rng, np.c_[time, time**2], 0.03)


@case(1)
def curve_in_twelve_columns(rng, rows):
    angles = rng.uniform(0, 1.6 * np.pi, rows)
    return blur(rng, rotate(rng, np.c_[circle(angles), np.zeros((rows, 10))]), 0.08)


@case(1)
def funnel(rng, rows):
    size = rng.uniform(0, 3, (rows, 1))
    return np.c_[size, np.exp(size) * rng.normal(size=(rows, 3))]


@case(1)
def hockey_stick(rng, rows):
    time = rng.normal(size=rows)
    return with_noise(rng, blur(rng, np.c_[time, 4 * time.clip(0.3), np.abs(time)], 0.15), 4)


@case(1)
def rolled_sheet(rng, rows):
    angles = rng.uniform(1.5 * np.pi, 4.5 * np.pi, rows)
    return blur(rng, np.c_[angles[:, None] * circle(angles), rng.uniform(0, 20, rows)], 0.3)


# Groups.


@case(2)
def two_in_one_column(rng, rows):
    return blur(rng, 5.5 * rng.integers(2, size=(rows, 1)), 1)


@case(3)
def three_among_seventeen_irrelevant(rng, rows):
    return with_noise(rng, blobs(rng, rows, 3, 6, [1, 1, 1]), 17)


@case(2)
def one_telling_column_of_fifteen(rng, rows):
    return np.c_[blur(rng, 6.0 * (rng.uniform(size=rows) < 0.35), 1), cloud(rng, rows, 14, 0.5)]


@case(4)
def four_in_twenty_columns(rng, rows):
    return blobs(rng, rows, 20, 6, [4, 3, 2, 1])


@case(10)
def ten_in_ten_columns(rng, rows):
    return blobs(rng, rows, 10, 8, [1] * 10)


@case(12)
def twelve_on_a_grid(rng, rows):
    return blur(rng, 8.0 * rng.integers([4, 3], size=(rows, 2)), 1)


@case(2)
def small_island(rng, rows):
    table = rng.normal(size=(rows, 6))
    table[: rows // 25, :3] += 5.5
    return table


@case(3)
def tight_medium_and_loose(rng, rows):
    group = rng.integers(3, size=rows)
    spread = np.array([0.3, 1, 2.2])[group, None]
    return rotate(
        rng, np.array([[0, 0, 0, 0], [5, 0, 0, 0], [0, 10, 0, 0]])[group] + blur(rng, np.zeros((rows, 4)), spread)
    )


@case(4)
def two_far_pairs(rng, rows):
    return blur(rng, rng.integers(2, size=(rows, 2)) @ np.array([[60.0, 60, 60], [6, 0, 0]]), 1)


@case(3)
def heavy_tailed_groups(rng, rows):
    return centres(rng, rows, 5, 8, [1, 1, 1]) + rng.normal(size=(rows, 5)) / np.sqrt(rng.chisquare(3, (rows, 1)) / 3)


@case(3)
def very_skewed_groups(rng, rows):
    return 100 * np.exp(0.8 * blobs(rng, rows, 4, 6.5, [3, 2, 1]))


@case(2)
def small_and_large_spenders(rng, rows):
    return np.exp(3 + 1.5 * (rng.uniform(size=(rows, 1)) < 0.3) + 0.45 * rng.normal(size=(rows, 4)))


@case(3)
def groups_with_zeros_and_flags(rng, rows):
    table = 20 + blobs(rng, rows, 6, 8, [1, 1, 1])
    table[:, :2] *= rng.uniform(size=(rows, 2)) > 0.3
    return np.c_[table, rng.integers(2, size=(rows, 2))]


@case(3)
def groups_of_ratings(rng, rows):
    profiles = np.array([[2, 2, 6, 6, 4, 2], [6, 6, 2, 2, 4, 2], [6, 2, 6, 2, 2, 6]])
    return np.round(blur(rng, profiles[rng.integers(3, size=rows)], 0.9)).clip(1, 7)


@case(3)
def stacked_pancakes(rng, rows):
    table = 5 * rng.normal(size=(rows, 5))
    table[:, 0] = blur(rng, 3.5 * rng.integers(3, size=rows), 0.5)
    return rotate(rng, table)


@case(2)
def groups_across_a_strong_factor(rng, rows):
    return 4 * rng.normal(size=(rows, 1)) + blobs(rng, rows, 10, 7, [1, 1])


@case(2)
def ring_around_a_blob(rng, rows):
    return blur(rng, 5 * circle(rng.uniform(0, 2 * np.pi, rows)) * (rng.uniform(size=(rows, 1)) < 0.65), 0.45)


@case(2)
def two_rings_among_noise(rng, rows):
    return with_noise(rng, blur(rng, circle(rng.uniform(0, 2 * np.pi, rows)) * rng.choice([1, 2.5], (rows, 1)), 0.1), 3)


@case(2)
def blob_in_a_horseshoe(rng, rows):
    horseshoe = along(rng, rows - rows // 4, [(0, 8), (0, 0), (8, 0), (8, 8)], 0.4)
    return np.r_[horseshoe, blur(rng, np.tile([4.0, 5.0], (rows // 4, 1)), 0.6)]


@case(3)
def groups_on_a_noisy_background(rng, rows):
    table = blobs(rng, rows, 3, 7, [1, 1, 1])
    table[: rows // 10] = rng.uniform(-9, 9, (rows // 10, 3))
    return table


@case(3)
def groups_with_wild_values(rng, rows):
    table = blobs(rng, rows, 4, 6, [1, 1, 1])
    table[:4] *= 1e4
    return table


@case(2)
def linked_rings(rng, rows):
    (x, y), second = circle(rng.uniform(0, 2 * np.pi, rows)).T, rng.integers(2, size=rows)
    return blur(rng, np.c_[x + second, y * (1 - second), y * second], 0.08)


# Held out.


@case(1, held_out=True)
def gamma_columns(rng, rows):
    return rng.gamma([0.3, 0.6, 1, 2, 5, 9], size=(rows, 6)) * rng.gamma(4, size=(rows, 1))


@case(1, held_out=True)
def scores_near_a_ceiling(rng, rows):
    return np.round(100 - 8 * np.exp(0.9 * cloud(rng, rows, 5, 0.6))).clip(0)


@case(1, held_out=True)
def sparse_purchases(rng, rows):
    visits = rng.poisson(np.exp(cloud(rng, rows, 12, 0.5)))
    return visits * rng.lognormal(3, 0.3, visits.shape)


@case(1, held_out=True)
def recency_frequency_money(rng, rows):
    orders = 1 + rng.negative_binomial(1, 0.25, rows)
    return np.c_[np.round(365 * rng.beta(1, orders)), orders, rng.gamma(4 * orders, 12)]


@case(1, held_out=True)
def mixed_steps_in_twenty_columns(rng, rows):
    steps = rng.choice([0.01, 0.5, 1, 2], 20)
    return np.round(cloud(rng, rows, 20, 0.4) / steps) * steps


@case(1, held_out=True)
def missing_coded_as_minus_999(rng, rows):
    return np.where(rng.uniform(size=(rows, 5)) < 0.1, -999, cloud(rng, rows, 5, 0.5))


@case(1, held_out=True)
def staircase_in_space(rng, rows):
    return rotate(rng, along(rng, rows, [(0, 0, 0), (5, 0, 0), (5, 5, 0), (5, 5, 5), (0, 5, 5)], 0.3))


@case(1, held_out=True)
def hollow_sphere(rng, rows):
    table = rng.normal(size=(rows, 3))
    return blur(rng, table / np.linalg.norm(table, axis=1, keepdims=True), 0.05)


@case(1, held_out=True)
def crossing_lines(rng, rows):
    time = rng.uniform(-1, 1, rows)
    return blur(rng, np.c_[time, time * rng.choice([-1, 1], rows)], 0.06)


@case(1, held_out=True)
def overlapping_pair(rng, rows):
    return blobs(rng, rows, 5, 2, [1, 1])


@case(6, held_out=True)
def six_of_falling_size(rng, rows):
    return blobs(rng, rows, 8, 8, [35, 25, 17, 11, 7, 5])


@case(4, held_out=True)
def four_of_random_shape(rng, rows):
    group = rng.integers(4, size=rows)
    shapes = np.array([rotate(rng, np.diag(rng.uniform(0.3, 1.8, 6))) for _ in range(4)])
    return 6 * np.eye(4, 6)[group] + np.einsum("ij,ijk->ik", rng.normal(size=(rows, 6)), shapes[group])


@case(3, held_out=True)
def groups_among_skewed_irrelevant(rng, rows):
    return np.c_[blobs(rng, rows, 4, 6.5, [3, 2, 2]), np.exp(cloud(rng, rows, 10, 0.3))]


@case(2, held_out=True)
def light_and_heavy_users(rng, rows):
    means = np.array([[2, 1, 4, 3, 6], [14, 9, 25, 3, 6]])[(rng.uniform(size=rows) < 0.25).astype(int)]
    return rng.poisson(means * rng.gamma(20, 1 / 20, means.shape)).astype(float)


@case(3, held_out=True)
def three_spending_mixes(rng, rows):
    amounts = rng.gamma(np.array([[14, 3, 3, 3], [3, 14, 3, 3], [3, 3, 9, 12]])[rng.integers(3, size=rows)])
    return amounts / amounts.sum(axis=1, keepdims=True)


@case(4, held_out=True)
def rounded_groups(rng, rows):
    return np.round(blobs(rng, rows, 5, 7, [1, 1, 1, 1]) / 1.5)


@case(2, held_out=True)
def nested_arcs(rng, rows):
    time = rng.uniform(-2, 2, rows)
    return blur(rng, np.c_[time, 0.5 * time**2 + 2.5 * rng.integers(2, size=rows)], 0.18)


@case(3, held_out=True)
def three_boxes(rng, rows):
    return rotate(
        rng, rng.uniform(size=(rows, 3)) + np.array([[0, 0, 0], [1.5, 0, 0], [0, 1.5, 0]])[rng.integers(3, size=rows)]
    )


@case(7, held_out=True)
def seven_around_a_circle(rng, rows):
    return with_noise(rng, blur(rng, 7.5 * circle(2 * np.pi / 7 * rng.integers(7, size=rows)), 1), 4)


@case(3)
def categories_that_agree(rng, rows):
    codes = np.where(
        rng.uniform(size=(rows, 4)) < 0.8, rng.integers(3, size=(rows, 1)), rng.integers(3, size=(rows, 4))
    )
    return as_categories(codes, rng.normal(size=(rows, 2)))


@case(3)
def each_with_its_own_services(rng, rows):
    uses = np.repeat(np.eye(3), 2, axis=1)[rng.integers(3, size=rows)] != (rng.uniform(size=(rows, 6)) < 0.04)
    return uses * rng.lognormal(4, 0.6, (rows, 6))


@case(1)
def five_spokes(rng, rows):
    return blur(rng, rng.uniform(0, 6, (rows, 1)) * circle(2 * np.pi / 5 * rng.integers(5, size=rows)), 0.2)
