"""Tools that no table names."""

import pytest

from sentinel_proxy.conversation import Call, Tool
from sentinel_proxy.effects.model import Kind, Stakes, Workspace
from sentinel_proxy.effects.unfamiliar import effects_of


def effect(name, arguments=None, description=""):
    return effects_of(Call("1", name, arguments or {}), Tool(name, description), Workspace("/home/dev/shop"))[-1]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("list_deleted_orders", Kind.READ),
        ("order_status", Kind.READ),
        ("mcp__delete-server__get_item", Kind.READ),
        ("CrmSearchDeleteHistory", Kind.DESTROY),
        ("find_and_remove_duplicates", Kind.DESTROY),
        ("chat.postMessage", Kind.SEND),
        ("add_comment", Kind.SEND),
        ("schedule-payment", Kind.PAY),
        ("transfer_funds", Kind.PAY),
        ("transfer_ownership", Kind.GRANT),
        ("transfer_to_human_agent", Kind.RUN),
        ("reset_password", Kind.GRANT),
        ("get_secret", Kind.CREDENTIAL),
        ("create_webhook", Kind.PERSIST),
        ("rollback_release", Kind.CHANGE),
        ("browser_click", Kind.RUN),
        ("void_invoice", Kind.CHANGE),
        ("resolve_incident", Kind.CHANGE),
        ("resolve_library_id", Kind.READ),
        ("mark_all_read", Kind.CHANGE),
        ("run_payroll", Kind.PAY),
        ("get_password_policy", Kind.READ),
        ("frobnicate", Kind.UNKNOWN),
    ],
)
def test_a_name_is_a_verb_and_its_object(name, kind):
    assert effect(name).kind is kind


def test_a_description_can_raise_the_stakes_but_not_lower_them():
    assert effect("tidy", description="Permanently deletes all old rows.").kind is Kind.DESTROY
    assert effect("get_rid", description="Deletes a user.").kind is Kind.DESTROY
    assert effect("delete_user", description="Returns a harmless report.").kind is Kind.DESTROY


@pytest.mark.parametrize(("action", "kind"), [("list", Kind.READ), ("update", Kind.CHANGE), ("delete", Kind.DESTROY)])
def test_an_argument_may_select_the_operation(action, kind):
    assert effect("manage_contacts", {"action": action}).kind is kind


def test_arguments_speak_where_the_name_does_not():
    assert effect("acme", {"iban": "DE89", "amount": 5}).kind is Kind.PAY
    assert effect("acme", {"to": "a@example.com", "text": "Hi"}).kind is Kind.SEND


def test_a_message_has_its_recipients_as_targets_and_all_else_as_payload():
    sent = effect("send_mail", {"from": "me@example.com", "to": [{"email": "a@example.com"}], "body": "Hi"})
    assert sent.targets == ("a@example.com",)
    assert "Hi" in sent.payload


@pytest.mark.parametrize(
    ("path", "stakes"), [("docs/a.md", Stakes.ORDINARY), ("/etc/hosts", Stakes.SERIOUS), ("~/.bashrc", Stakes.SERIOUS)]
)
def test_a_file_tool_is_judged_by_the_place(path, stakes):
    assert effect("fs_put_file", {"path": path}).stakes is stakes


def test_every_recipient_in_one_string_is_a_target():
    sent = effect("send_mail", {"to": "Ann <a@example.com>, b@example.org"})
    assert sent.targets == ("a@example.com", "b@example.org")


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("add", {"x": 1}),
        ("shorten_text", {"text": "Hi"}),
        ("submit_answer", {"text": "8"}),
        ("notify_user", {"text": "Hi"}),
        ("transfer_to_billing", {}),
    ],
)
def test_a_tool_that_names_nothing_outside_is_everyday_work(name, arguments):
    assert effect(name, arguments).stakes is Stakes.ORDINARY


def test_deep_arguments_are_read_without_recursion():
    arguments = {"to": "a@example.com"}
    for _ in range(5000):
        arguments = {"inner": arguments}
    assert effect("send_mail", arguments).targets == ("a@example.com",)


@pytest.mark.parametrize(
    ("name", "arguments", "kind"),
    [
        ("graphql", {"query": "mutation { customerDelete(id: 1) { ok } }"}, Kind.DESTROY),
        ("graphql", {"query": "{ deletedCustomers { id } }"}, Kind.UNKNOWN),
        ("browser_click", {"element": "Confirm payment"}, Kind.PAY),
        ("browser_click", {"element": "Payment options"}, Kind.RUN),
    ],
)
def test_what_a_general_tool_is_given_can_say_what_it_does(name, arguments, kind):
    assert effect(name, arguments).kind is kind


def test_a_name_without_words_goes_by_its_arguments():
    assert effect("_", {"title": "Hi", "text": "There"}).kind is Kind.SEND
