{{ config(meta={'rests_on_history': true, 'dagster': {'ref': {'name': 'transactions'}}}) }}
-- depends_on: {{ ref('transactions') }}

with facts as (
    select
        continuity.*,
        coverage.*,
        home.last_date as known_until,
        'begins on ' || coverage.first_date || ', after many of its accounts were opened' as is_late,
        'history_from: ' || coverage.first_date || ' in the launchpad' as start_option
    from {{ ref('continuity') }} as continuity
    cross join {{ ref('coverage') }} as coverage
    cross join {{ source('history', 'summary') }} as home
    where continuity.cause is not null
),

wordings as (
    select
        case cause
            when 'no_history'
                then [
                    is_late || ', and the home''s releases are from a version that kept no history',
                    'One whole extract is needed first. After it, this one runs by itself.'
                ]
            when 'no_beginning'
                then [
                    is_late || ', and the home has no history of the time before',
                    'Add the earlier part, or run a whole extract first. To start the history here, with the balances '
                    || 'carried in, run it with ' || start_option || '.'
                ]
            when 'starts_too_early'
                then [
                    'and the home have no transaction from ' || history_from || ', when the history is to start, to '
                    || (ledger_first_date - 1),
                    'Run the extract that has those days first, or start the history on ' || ledger_first_date || '.'
                ]
            when 'starts_too_late'
                then [
                    'ends on ' || as_of_date || ', before the history is to start, on ' || history_from,
                    'Start the history earlier, or run a later extract.'
                ]
            when 'uncoded_openings'
                then [
                    'seems to bring balances in as ordinary credits on ' || first_date,
                    'Give those rows the operation "opening balance", or map their own code to opening_balance under '
                    || '[codes.operation] in berka.toml.'
                ]
            when 'no_balances'
                then [
                    is_late || ', and has neither a balance column nor opening rows',
                    'Export the balances, or a row per account with the operation "opening balance".'
                ]
            when 'thin_overlap'
                then [
                    format(
                        'reaches back to {}, but has only {:,} of the {:,} transactions that the home knows since',
                        first_date, overlap_new_rows::bigint, overlap_stored_rows::bigint
                    ),
                    'An extract replaces the days that it reaches. Export those in full, or correct its earliest dates.'
                ]
            when 'gap'
                then [
                    'leaves a gap: the days from ' || (known_until + 1) || ' to ' || (first_date - 1) || ' are missing',
                    'Send an extract that has them, and then run this one again; in the landing area that happens by '
                    || 'itself. If they are lost, start the history again: run this one with ' || start_option || '.'
                ]
            when 'other_balances'
                then [
                    format(
                        'begins on {} with other balances than the home''s history has, for {:,} accounts',
                        first_date, off_from_the_start
                    ),
                    'Check its units, and that its first day is whole. If an earlier extract lacked rows, or the past '
                    || 'was corrected, export from there on.'
                ]
        end as words
    from facts
)

select {{ problem('trans', 'null', none, "'the extract'", 'words[1]', 'words[2]') }}
from wordings
