"""Variables that the engine once had, and what took their place.

Models learned the engine from its older releases, and a successor is seldom the nearest spelling.
Only successors that the installed engine has are offered. Numbers are pull requests of
github.com/PolicyEngine/policyengine-us.
"""

FORMER_NAMES = {
    "partnership_se_income": ("partnership_self_employment_net_earnings",),
    "first_home_mortgage_interest": ("home_mortgage_interest",),
    "second_home_mortgage_interest": ("home_mortgage_interest",),
    "is_widowed": ("is_surviving_spouse",),
    "medicare_part_b_premiums": ("medicare_part_b_premiums_reported", "medicare_part_b_premium"),
    "would_claim_wic": ("takes_up_wic_if_eligible",),
    # 3213
    "incapable_of_self_care": ("is_incapable_of_self_care",),
    # 4607
    "medicaid_income": ("medicaid_magi",),
    # 8178
    "medical_out_of_pocket_expenses": ("other_medical_expenses", "health_insurance_premiums"),
    # 8263
    "snap_reported": ("receives_snap", "snap"),
    "tanf_reported": ("receives_tanf", "tanf"),
    "social_security_retirement_reported": ("social_security_retirement",),
    "spm_unit_energy_subsidy_data": ("spm_unit_energy_subsidy",),
    "spm_unit_energy_subsidy_reported": ("spm_unit_energy_subsidy",),
    "spm_unit_capped_housing_subsidy_data": ("spm_unit_capped_housing_subsidy",),
    "spm_unit_capped_housing_subsidy_reported": ("spm_unit_capped_housing_subsidy",),
}
