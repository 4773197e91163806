# The published tables that Python makes. Those that dbt makes are described in dbt_project/models/gold/gold.yml.
shared:
  - &account The account.
  - &segment The segment. An id keeps its meaning from release to release, and is never given to another segment.
  - &name The segment's name. It describes past behaviour, and says nothing certain about any one customer.
  - &model The model that made the published segments.
  - &candidate The candidate, which is refitted on this extract. In a first release or after a refit it is the published model.
  - &feature A column of customer_behavior_features.
  - &k The number of clusters.
  - &algorithm K-means or GMM.
  - &sample The number of accounts that this was computed on; a seeded sample if there are many.
  - &silhouette Mean silhouette, from -1 to 1; higher is better separated. Noise can score 0.4.
  - &davies_bouldin Davies-Bouldin index; lower is better separated.
  - &smallest Accounts in the smallest cluster.
  - &smallest_share Their share of the accounts.
  - &stability "unstable (Jaccard under 0.6), stable, or firm (over 0.85). Instability counts against a segment; stability proves nothing."
  - &jaccard Mean overlap (Jaccard) of the segment with its best match in each refit.
  - &coassignment How often two of its accounts stay together in a refit.
  - &size Accounts in the segment.
  - &share Its share of the segmented accounts.
  - &rule_sql A condition over customer_behavior_features. Every segmented account meets that of exactly one row.
  - &rule_text The same in words.
  - &precision Of the held-out accounts that meet the rule, the share that belongs here; NULL if none does.
  - &recall Of the held-out accounts that belong here, the share that meets the rule; NULL if there are none.
  - &held_out Accounts that belong here and had no part in finding the rules.

tables:
  customer_segments:
    description: >-
      One row per account, with its segment. Segments are no basis for eligibility decisions or adverse treatment.
    grain: [account_id]
    columns:
      account_id: *account
      segment_id: The account's segment; NULL if it is not segmented.
      segment_name: *name
      clustering_algorithm: K-means, or Groups with `method = "groups"`.
      number_of_segments: How many segments the model has.
      pca_component_1: The account's place on the first principal component, for plotting.
      pca_component_2: Its place on the second.
      model_id: *model
      runner_up_segment_id: The segment with the second-nearest centre.
      assignment_margin: One less the ratio of the distances to the two nearest centres; 0 on the boundary, 1 at the centre.
      is_dormant: Its status is dormant.
      unsegmented_reason: Why the account has no segment; NULL if it has one.
      segment_reason: The two features that place it in its segment most, with its values; NULL if it has no segment.
      account_status: >-
        closed; dormant (nothing but interest, penalties and fees for 6 months); new (open for under 3 calendar months);
        or active. Only an active account can have a segment.
      natural_group_id: The account's row in natural_groups; NULL if it is not segmented.

  segment_profiles:
    description: >-
      One row per segment, with its standing and its typical behaviour. Segments are no basis for eligibility decisions
      or adverse treatment.
    grain: [segment_id]
    columns:
      segment_id: *segment
      segment_name: *name
      defining_features: The centre's three largest coordinates that the medians do not contradict, in standard deviations.
      stability: *stability
      jaccard: *jaccard
      coassignment: *coassignment
      group_id: Segments that no valley parts share this number. It compares only within one release, and is no natural_group_id.
      is_distinct_group: Valleys part the segment from all others, and it is one natural group.
      population_size: *size
      population_share: *share
      balance_share: Its share of the segmented accounts' latest balances.
      inflow_share: Its share of their total inflow.
      name_still_fits: The conditions of its name, which was given on the training data, also hold in this extract.
      transaction_patterns: Its transactions, in words.
      balance_characteristics: Its balances, in words.
      banking_service_usage: Its services, in words.
      possible_business_relevance: What the segment may be useful for; a hypothesis to test.
      limitations: What must not be read into it.
      model_id: *model

  natural_groups:
    description: >-
      One row per firm group: accounts that valleys part from all others, whatever the segments are. A single row means
      that there are none.
    grain: [natural_group_id]
    columns:
      natural_group_id: The group. It keeps its id from release to release, and no other group is ever given it.
      group_name: Its two most unusual features, in words.
      defining_features: Its mean's three largest coordinates, in standard deviations.
      support: The share of the searches on resampled accounts that part it from its nearest group; at least 0.6.
      searches: How many were made.
      segment_spread: The share of its accounts in each segment, in words.
      tentative_splits: Parts of it that at least 30% of the searches set apart, in words; NULL if there are none.
      rule_sql: *rule_sql
      rule_text: *rule_text
      precision: *precision
      recall: *recall
      held_out_rows: *held_out
      population_size: Accounts in the group.
      population_share: *share

  segment_rules:
    description: One row per segment, with a short rule that finds most of its accounts. `berka export-sql` finds all.
    grain: [segment_id]
    columns:
      segment_id: *segment
      segment_name: *name
      rule_sql: *rule_sql
      rule_text: *rule_text
      precision: *precision
      recall: *recall
      held_out_rows: *held_out
      model_id: *model

  segment_outcomes:
    description: >-
      One row per outcome and segment, which compares the segments on what the model never saw. A difference is an
      association, and no basis for eligibility decisions or adverse treatment.
    grain: [outcome, category, segment_id]
    columns:
      outcome: >-
        bad_loan (of the accounts whose loan's status is known), age or region; or one of the columns of
        accounts_a_year_ago from took_loan to balance_change.
      category: The region; NULL for the other outcomes.
      period: today, or next_12_months for what happened to the accounts that were in the segment a year ago.
      segment_id: *segment
      segment_name: *name
      accounts: The segment's accounts for which the outcome is known.
      events: Those of them to which it applies; NULL for age and the two changes.
      value: Their share; for age and the two changes, the median.
      low: The lower end of its 95% interval; NULL for a median of under 6 accounts.
      high: The upper end.
      portfolio_value: The value for all segments together.
      lift: The value over that; NULL for the two changes, and if both are zero.
      p_value: Of the segment against all others, by Fisher's or the Mann-Whitney test.
      stands_out: The interval excludes the portfolio's value, and the p-value allows for the table's many comparisons.
      is_circular: The model uses a feature that already shows part of this outcome, so a difference is partly built in.
      description: The comparison in a sentence.
      explained: The share of the outcome's variance in rank that the segments explain; NULL for today's outcomes.
      explained_by_baseline: The same for five equal bands of monthly inflow.
      placed_on: The date whose features placed the accounts in the segments.
      model_id: *model

  behavioral_outliers:
    description: >-
      One row per segmented account, with four signals that it is unusual for its segment. Unusual means neither fraud
      nor error, and flags are no basis for eligibility decisions or adverse treatment. Lists compare only within one
      model.
    grain: [account_id]
    columns:
      account_id: *account
      segment_id: *segment
      centroid_distance: Distance to the segment's centre, or the nearest of several, in standardised units.
      centroid_distance_percentile_within_segment: That distance's rank among the segment's training accounts, from 0 to 1.
      centroid_distance_flag: The percentile is 0.99 or more.
      gmm_max_membership_probability: The highest membership in a Gaussian mixture with the same k; low means between groups.
      low_gmm_membership_flag: The membership is within the lowest 1% of the training accounts', and at most 0.99.
      robust_deviation_score: The largest deviation of a transformed feature from the segment's median, in robust standard deviations.
      robust_deviation_flag: The deviation is within the highest 1% of the training accounts'.
      isolation_anomaly_score: The isolation forest's score; higher is odder.
      isolation_forest_flag: The score is within the highest 1% of the training accounts'.
      outlier_signal_count: How many of the four flags are true.
      is_behavioral_outlier: At least two are.
      composite_outlier_percentile: The mean of the four signals' percentile ranks; higher is odder.
      top_robust_deviation_feature: The feature with the largest robust deviation.
      top_robust_feature_value: The account's value of it, in its own units.
      top_robust_feature_segment_median: The median of the segment's training accounts, in the same units.
      outside_training_range: >-
        A feature that lies far outside the training data in its own units, which the transform may hide; else NULL.
        Not one of the four signals.
      model_id: *model

  segmentation_verdict:
    description: One row, which says whether the published segments are real.
    grain: []
    columns:
      verdict: >-
        distinct (they are the firm groups, and stable), partly_distinct (some are), continuum (stable cuts through one cloud)
        or no_structure (arbitrary cuts).
      distinct_groups: The number of firm groups in the data, whatever k is; a lower bound, and 1 means none.
      follows_groups: No segment straddles two firm groups, and valleys part the segments as they part the groups.
      selected_k: The number of published segments.
      k_source: selected if the silhouette chose k; groups if the firm groups did; pinned if the settings did.
      explanation: The verdict in plain sentences.
      k_explanation: How k was chosen when the model was fitted.
      first_component_share: The first principal component's share of the variance in this extract.
      centre_alignment: The share of the variance between the segments that lies along that component.
      centres_line_up: That share is 90% or more, so the segments are bands of one gradient.
      sample_size: *sample
      model_id: *model

  null_comparison:
    description: One row per null and k, with how much tighter K-means gets on the data than on tables without groups.
    grain: [null_model, k]
    columns:
      null_model: uniform (the bounding box), shuffle (each column alone) or copula (keeps the rank correlations too).
      k: *k
      gap: Mean log inertia of the reference tables, less that of the data.
      gap_sd: Its standard deviation over the reference tables.
      beats_null: The gap is above both 3 standard deviations and 0.05.
      curve: Over all k, the gap peaks, only stays_high, or is flat (never beats the null).
      draws: The number of reference tables.
      sample_size: *sample
      model_id: *model

  segment_stability:
    description: One row per segment that has accounts, with how well it comes back in refits on subsamples.
    grain: [segment_id]
    columns:
      segment_id: *segment
      coassignment: *coassignment
      coassignment_chance: How often any two accounts do.
      jaccard: *jaccard
      stability: *stability
      subsamples: The number of refits.
      sample_size: *sample
      model_id: *model

  segment_boundaries:
    description: One row per pair of neighbouring segments, with what lies between them.
    grain: [segment_a, segment_b]
    columns:
      segment_a: The segment with the lower id.
      segment_b: The other.
      boundary_kind: valley (the density dips), rule (a spike at one value of one feature) or cut (neither).
      valley_depth: How far the density falls below the lower of its two peaks, from 0 to 1.
      p_value: The chance of so deep a dip on the line between the two where there is none, from split samples.
      rule: The rule, spelled out; else NULL.
      separating_features: The features in which the two differ most.
      density_position: Places on the way from one centre (0) to the other (1).
      density: The density at those places, with its peak at 1.
      model_id: *model

  clustering_evaluation:
    description: One row per algorithm and k, from the refit on this extract.
    grain: [algorithm, k]
    columns:
      algorithm: *algorithm
      k: *k
      inertia: Sum of squared distances to the centres (K-means).
      inertia_reduction_from_previous_k: Its fall from the previous k, as a share.
      aic: Akaike's criterion (GMM); lower is better.
      bic: The Bayesian criterion (GMM); lower is better.
      on_variance_floor: A component has collapsed in some direction (GMM), which flatters AIC and BIC.
      silhouette: *silhouette
      davies_bouldin: *davies_bouldin
      smallest_group: *smallest
      largest_group: Accounts in the largest cluster.
      smallest_group_share: *smallest_share
      is_selected_k: This is the refit's k.
      is_selected_solution: This is the refit's solution, K-means at that k.
      sample_size: *sample
      model_id: *candidate

  seed_stability:
    description: One row per algorithm and seed, with its agreement with the refit's own solution.
    grain: [algorithm, seed]
    columns:
      algorithm: *algorithm
      seed: The seed.
      k: *k
      ari: Adjusted Rand index; 1 is the same partition, 0 is chance.
      model_id: *candidate

  sensitivity_analysis:
    description: One row per other reasonable choice of inputs, with what K-means finds then.
    grain: [scenario]
    columns:
      scenario: >-
        no_power_transform, behavior_only (without service_diversity), expanded (four more features) or
        leading_components.
      k: *k
      dimensions: The number of inputs.
      ari: Adjusted Rand index against the refit's own solution.
      silhouette: *silhouette
      davies_bouldin: *davies_bouldin
      smallest_group: *smallest
      smallest_group_share: *smallest_share
      model_id: *candidate

  candidate_segments:
    description: One row per segment of the candidate, as `berka promote` would publish it.
    grain: [segment_id]
    columns:
      segment_id: The id that it would have.
      segment_name: The name that it would have.
      population_size: *size
      population_share: *share
      inherits_id: It continues a segment of the last release.
      model_id: *candidate

  feature_diagnostics:
    description: One row per model feature, with its shape in this extract before and after the transform.
    grain: [feature]
    columns:
      feature: *feature
      minimum: Its lowest value.
      median: Its median.
      maximum: Its highest value.
      skewness_before: Skewness in its own units.
      skewness_after: Skewness after the transform.
      yeo_johnson_lambda: The transform's exponent; 1 leaves the feature as it is.
      is_constant: It was constant in the training data, and carries no weight.
      model_id: *model

  feature_correlations:
    description: One row per pair of the model's features and the four that the expanded scenario adds.
    grain: [feature_a, feature_b]
    columns:
      feature_a: *feature
      feature_b: Another.
      spearman: Their rank correlation; NULL if one is constant.

  pca_variance:
    description: One row per principal component of the published model.
    grain: [component]
    columns:
      component: Its number, from 1.
      explained_variance_ratio: Its share of the training data's variance.
      cumulative_variance_ratio: The share of it and all before it.
      is_leading: It is needed to reach 85%.
      model_id: *model

  pca_loadings:
    description: One row per feature and principal component of the published model.
    grain: [feature, component]
    columns:
      feature: *feature
      component: The component's number.
      loading: The feature's weight in the component, which has length 1.
      model_id: *model

  feature_drift:
    description: >-
      One row per feature of the model that was active before this release, against its training data. Empty in a first
      release.
    grain: [feature]
    columns:
      feature: *feature
      psi: Population stability index.
      noise_bound: The index that sampling alone exceeds once in 1,000 times.
      status: ok, warn (over 0.25) or block (over 1, published only by a refit). Both also exceed the noise bound.
      training_median: The feature's median in the training data.
      current_median: Its median now.
      training_rows: Training accounts compared.
      current_rows: Accounts compared now.
      cohort: Which accounts were compared on both sides; established (over 12 months) where there are enough, else young or all.
      model_id: The model whose training data this is.

  segment_migration:
    description: >-
      One row per from-segment, to-segment, cohort and movement, since the previous as-of date; after a refit, since the
      last release. Every account of either side counts once.
    grain: [from_segment_id, to_segment_id, cohort, movement]
    columns:
      from_segment_id: The earlier segment; NULL for an account that was not there or not segmented.
      from_segment_name: Its name then.
      to_segment_id: The segment now; NULL for an account that is gone or not segmented.
      to_segment_name: Its name.
      cohort: young (open for up to 12 months at the earlier date) or established; NULL for an account that is gone.
      movement: stayed, moved, new, gone, closed, went_dormant, came_back, newly_segmented or unsegmented.
      accounts: How many accounts.
      from_as_of_date: The earlier date; NULL if there is none, and every account is new.
      to_as_of_date: This release's date.
      model_id: *model

  segment_history:
    description: One row per account and as-of date, over all extracts published so far.
    grain: [account_id, as_of_date]
    columns:
      account_id: *account
      as_of_date: The extract's date.
      segment_id: The account's segment then; NULL if it had none.
      segment_name: The segment's name then.
      model_id: The model that assigned it.
      account_status: Its status then; NULL for dates that were published in format 1.

  release_info:
    description: One row, which says what this release was made from.
    grain: []
    columns:
      extract: The extract's name, with @DATE if it was cut.
      as_of_date: The date that the features describe.
      history_from: The day from which transactions count; NULL if the accounts' whole histories do.
      is_synthetic: The extract was generated, and describes no real person.
      accounts: Accounts opened by that date.
      segmented_accounts: Those that have a segment.
      transactions: Transactions up to that date.
      model_id: *model
      model_as_of_date: The date of the extract that the model was fitted on.
      candidate_model_id: *candidate
      candidate_k_explanation: How the candidate's k was chosen.
      candidate_agreement: The share of segmented accounts to which the candidate gives their published id.
      promotion_advised: Drift, a shrunken segment or a name that no longer fits speaks for the candidate.
      promotion_advice: Why, or why not.
      foresight: How much the segments foretell beside a plain baseline, in a sentence.
      release_id: The release.
      published_at: When it was written, in UTC.
