"""The spending budget, in a region such as Hong Kong where CloudFormation cannot make one."""

import contextlib

from .account import Account, Stack


def settle(account: Account, stack: Stack, made: str | None) -> str | None:
    """Makes, replaces or removes it. `made` is what the last call returned."""
    amount, address = stack.parameters["MonthlyBudget"], stack.parameters["AlarmEmail"]
    is_needed = float(amount) > 0 and "BudgetName" not in stack.outputs
    wanted = f"{amount} {address}" if is_needed else None
    if wanted == made:
        return made
    remove(account)
    if wanted:
        account.client("budgets").create_budget(
            AccountId=account.number,
            Budget={
                "BudgetName": _name(account),
                "BudgetType": "COST",
                "TimeUnit": "MONTHLY",
                "BudgetLimit": {"Amount": amount, "Unit": "USD"},
            },
            # As in infra/stacks/budget.yaml.
            NotificationsWithSubscribers=[
                {
                    "Notification": {
                        "NotificationType": kind,
                        "ComparisonOperator": "GREATER_THAN",
                        "Threshold": percent,
                    },
                    "Subscribers": [{"SubscriptionType": "EMAIL", "Address": address}],
                }
                for kind, percent in (("ACTUAL", 80), ("FORECASTED", 100))
            ],
        )
    return wanted


def remove(account: Account) -> None:
    budgets = account.client("budgets")
    with contextlib.suppress(budgets.exceptions.NotFoundException):
        budgets.delete_budget(AccountId=account.number, BudgetName=_name(account))


def _name(account: Account) -> str:
    return f"{account.profile.stack}-{account.region}"
