"""The suspect functions that were read, and found to give each situation its own value.

They are those of policyengine-us 2.41.0, by `formulas.source_hash`. The names are for the reader.
A release that leaves one as it was keeps its clearance, and a changed one goes on trial.
"""

CLEARED = {
    # They calculate in a branch with a choice overridden for every row.
    "a565909d2469793c": "de_income_tax_if_claiming_non_refundable_eitc",
    "6555bb631ab27fc9": "de_income_tax_if_claiming_refundable_eitc",
    "492554ebc7d3ffcb": "id_income_tax_if_receiving_aged_or_disabled_credit",
    "f40a598c9fe5cf6d": "id_income_tax_if_receiving_aged_or_disabled_deduction",
    "3952c85bd65499dd": "mo_tanf_if_non_parent_caretaker_excluded",
    "fba79462bab70c8a": "mo_tanf_if_non_parent_caretaker_included",
    "bf22104eb45cb50d": "tax_liability_if_itemizing",
    "9568afd99a5c676c": "tax_liability_if_not_itemizing",
    "291466c4ff26304b": "tax_unit_itemizes",
    "e07fa8f082622a82": "va_income_tax_if_claiming_non_refundable_eitc",
    "90a2d721a62bb4a2": "va_income_tax_if_claiming_refundable_eitc",
    # They ask which binding inputs were set, on which a batch agrees.
    "e0c7d1f69822e524": "head_or_spouse_candidates",
    "6e29b40db3e57cef": "supplied_ira_contributions",
    "fd03caafcf133d4b": "foreign_earned_income_exclusion",
    "cb4ac08107e1f410": "has_tin",
    "15c970e5dda1ed8f": "id_health_insurance_premiums_medical_deduction",
    "85479741688ccf3b": "id_itemized_deductions",
    "6fb57fccb8850960": "is_receiving_unemployment_compensation",
    "dfea861b208baf2a": "itemized_medical_expenses_applied_exclusion",
    "0ee1bb4db6e87389": "medicare_irmaa_magi_two_years_prior",
    "3448564d4d979910": "has_section_911_leaf_inputs",
    # They take from the Simulation only what is the same for any situation.
    "0bf6212c549fc40e": "county",
    "802661cdca962ab6": "gross_medicare_part_b_premium",
    "d944f8ffc337c1fb": "is_ssi_aged_blind_disabled",
    "ed99c4f1859005a5": "policyengine_amount",
    "4a4ef5bae294321a": "masked_policyengine_amount",
    "1081626d694dcce8": "spm_unit_allocated_housing_subsidy",
    "f4abaab98b3408ea": "spm_unit_allocated_tenant_payment",
    # They number rows only to find a member of the same unit, or a line of a table.
    "6b85296e09c07dec": "medicaid_established_spouse_indices",
    "8b1c0ebd515ce62b": "medicaid_step_parent_index",
    "375a7b24d240b2ef": "_spouse_rule",
    "dd52f4d1d9164529": "medicaid_non_filer_member_sum",
    "12e017780a063b30": "_parent_indices",
    "fe73104ab3fd6de5": "group_member_indices",
    "b0ada2c859466473": "linked_child_count",
    "3adeacc1cc102260": "_ssi_established_spouse_indices",
    "c6e59954a89a584c": "map_county_string_to_enum",
    "c78a019ef067f32a": "fl_sr_max_daily_rate",
    "3dea99701266e89d": "hud_fair_market_rent",
    "620a824e9d5d584a": "lookup_sized_income_limit",
    "d77c4ada3da90d8a": "mo_tanf_is_parent_of_dependent_child",
    "92450534bf73b7ca": "_compute_aime",
    "d30a95903841b0cb": "_ssi_parental_resource_pool",
    "a93b4a8ca54af7f2": "_ssi_unlinked_parental_resource_pool",
    "0ed61bae59a6b66b": "ssi_resources_deemed_from_ineligible_parent",
    "5f82a93e3b2003f8": "_lookup_expanded_rate",
    # It joins on identifiers, and a situation that sets one runs alone.
    "7feb71804ebf6d36": "_sum_by_positive_id",
    "d9fd3c22ee01582e": "_value_by_positive_id",
    # They return zero unless the Simulation has a baseline to compare with, and ours have none.
    "2f0c65b44c1e17b2": "get_behavioral_response_measurements",
    "8cb878a21486d5e3": "capital_gains_behavioral_response",
    "5ebaa573fdfad91d": "marginal_tax_rate_on_capital_gains",
    "757b903961fe536b": "labor_supply_behavioral_response",
    # Their unsafe paths are caught as they are taken.
    "8407062ce3063960": "al_federal_income_tax_deduction",
    "6b2f2b29e104451f": "medicaid_enrolled_for_ssi_state_supplement",
    "7a92ab1afdc7971e": "ny_ctc_pre_2024",
    "6765bd762fab156f": "ny_ctc_pre_2024_eligible",
    "3292db4c5a281f83": "ny_eitc",
    # It numbers the rows, and `simulations` numbers each situation in its place.
    "236c1d9cea375cee": "person_id",
    # They count rows only for the words of an error, and an error in company is tried again.
    "767cbd0d9b45d77d": "check_capital_gains_response_is_finite",
    "44d9992a8f0a5534": "tax_unit_roles_supplied",
}
