#!/bin/sh
# Reverts one team's drift. It has been run against a simulator, and has NOT MET REAL AWS:
# read it, and try it on one stack first.
# @heading
#
#   sh fix.sh                  print the plan, and call nothing
#   sh fix.sh prepare TARGET   create the change sets, and show them and the policies to remove
#   sh fix.sh execute TARGET   carry out what prepare showed
#
# TARGET is an entry's number or an account's id. Sign the AWS CLI in to that account first.
# Exit codes: 0 every step succeeded, 1 one did not or there was none, 2 wrong usage.
#
# The plan's quotes hold names from outside, which are meant as they stand.
# shellcheck disable=SC1003,SC1112,SC2016,SC2088
set -fu
export AWS_PAGER='' AWS_CLI_AUTO_PROMPT=off

# What prepare showed and saved is kept here.
state=$(dirname -- "$0")/@state

say() { printf '%s\n' "$@"; }

# show keeps AWS's words from acting on the terminal.
show() { LC_ALL=C tr -c '[:print:]\n' '?'; }

# call runs the AWS CLI, and leaves its output in $reply.
call() {
  reply=$(aws "$@" --region="$region" 2>"$state/$account.errors") && return
  show <"$state/$account.errors" >&2
  return 1
}

check_account() {
  mkdir -p -- "$state" && call sts get-caller-identity --query Account --output text || exit 1
  [ "$reply" = "$account" ] && return
  say "Stopped: the AWS CLI is signed in to account $reply, not $account." | show >&2
  exit 1
}

# step ACTION IDS ARGUMENT... runs one action. Only a prepare that succeeds leaves $mark.shown, which execute uses up.
step() {
  [ "$mode" = plan ] && return
  [ "$steps" -gt 0 ] || check_account
  action=$1 ids=$2 mark=$state/${2%%,*} steps=$((steps + 1)) tried=$tried,$2
  shift 2
  if [ -e "$mark.done" ]; then
    say '      Executed earlier.'
  elif [ "$mode" = prepare ]; then
    rm -f -- "$mark.shown" && "$action" "$@" && say "$change" >"$mark.shown"
  elif [ -e "$mark.shown" ]; then
    read -r change <"$mark.shown" && rm -- "$mark.shown" && "$action" "$@" && : >"$mark.done" && say '      Done.'
  else
    say "      Not prepared. First run: sh fix.sh prepare $number" >&2
    false
  fi && return
  say "      FAILED: $ids" >&2
  failed=$((failed + 1))
}

# revert STACK OPTIONS
revert() {
  stack=--stack-name=$1 options=$2
  if [ "$mode" = execute ]; then
    call cloudformation execute-change-set "$stack" --change-set-name="$change" &&
      say '      Waiting for the stack.' && call cloudformation wait stack-update-complete "$stack"
    return
  fi
  # A parameter that is left out would fall back to the template's default.
  call cloudformation describe-stacks "$stack" --output json \
    --query 'Stacks[0].Parameters[].{ParameterKey:ParameterKey,UsePreviousValue:`true`}||`[]`' || return
  set -- --parameters="$reply"
  case $options in *nested*) set -- "$@" --include-nested-stacks ;; esac
  case $options in
  *resend*) # AWS::LanguageExtensions rules out the previous template.
    call cloudformation get-template "$stack" --template-stage Original --output text --query 'to_string(TemplateBody)' || return
    set -- "$@" --template-body="$reply" ;;
  *) set -- "$@" --use-previous-template ;;
  esac
  call cloudformation create-change-set "$stack" "$@" --change-set-name="revert-drift-$(date +%Y%m%d%H%M%S)-$$" \
    --deployment-mode REVERT_DRIFT --capabilities CAPABILITY_NAMED_IAM --query Id --output text || return
  change=$reply
  call cloudformation wait change-set-create-complete --change-set-name="$change"
  created=$?
  # One that failed is shown too, since only that tells why. Each nested stack has one of its own.
  set -- "$change"
  while [ $# -gt 0 ]; do
    call cloudformation describe-change-set --change-set-name="$1" --include-property-values --output json && say "$reply" | show || return
    case $options in *nested*)
      call cloudformation describe-change-set --change-set-name="$1" --query 'Changes[].ResourceChange.ChangeSetId' --output text || return
      for child in $reply; do set -- "$@" "$child"; done ;;
    esac
    shift
  done
  return "$created"
}

# detach ROLE POLICY
detach() {
  if [ "$mode" = execute ]; then
    call iam detach-role-policy --role-name="$1" --policy-arn="$2"
  else
    call iam list-attached-role-policies --role-name="$1" --output json && say "$reply" | show
  fi
}

# delete ROLE POLICY
delete() {
  call iam get-role-policy --role-name="$1" --policy-name="$2" --query PolicyDocument --output json || return
  if [ "$mode" = prepare ]; then
    say "$reply" >"$mark.json" && say "$reply" "      Saved as $mark.json" | show
  elif [ "$reply" = "$(cat -- "$mark.json")" ]; then
    call iam delete-role-policy --role-name="$1" --policy-name="$2"
  else
    say '      The policy is not the one that prepare saved.' >&2
    return 1
  fi
}

# entry NUMBER ACCOUNT NAME REGION SUBJECT, then any of these:
#   revert IDS TEXT STACK OPTIONS, detach ID TEXT ROLE POLICY, delete ID TEXT ROLE POLICY, warn TEXT, leave TEXT WHY
entry() {
  [ "$mode" = plan ] || [ "$target" = "$1" ] || [ "$target" = "$2" ] || return 0
  [ "${account-none}" = "$2" ] || say '' "Account ${2:-(none)} $3"
  number=$1 account=$2 region=$4
  say "  $1. $5, $4"
  shift 5
  while [ $# -gt 0 ]; do
    case $1 in
    warn) say "    $2" && shift 2 && continue ;;
    leave) say "    Left to a person: $2" "      $3" && shift 3 && continue ;;
    revert) say "    Revert with a change set: $3" ;;
    detach) say "    Detach $5 from role $4: $3" ;;
    delete) say "    Delete inline policy $5 of role $4: $3" ;;
    esac
    step "$1" "$2" "$4" "$5"
    shift 5
  done
}

main() {
  mode=${1-plan} target=${2-} steps=0 failed=0 tried='' change=''
  unset account
  case $#:$mode:$target in
  0:* | 2:prepare:?* | 2:execute:?*) ;;
  *) say 'Usage: sh fix.sh [prepare|execute ENTRY|ACCOUNT]' >&2 && exit 2 ;;
  esac
  plan
  if [ "$mode" = plan ]; then
    say '' 'report.html has the advice for each finding. Next: sh fix.sh prepare ENTRY|ACCOUNT, then execute, then driftaudit recheck.'
  elif [ -z "${account+found}" ]; then
    say 'The plan has no such entry or account.' >&2 && exit 2
  elif [ "$steps" = 0 ]; then
    say '' 'There is nothing here that this script can do.' >&2 && exit 1
  else
    say '' "Steps: $steps. Failed: $failed."
    case $mode in
    prepare) [ "$failed" = "$steps" ] || say "This executed nothing. Review the above, then: sh fix.sh execute $target" ;;
    execute) say "Only a new check proves a fix: driftaudit recheck BUNDLE --out NEW --findings ${tried#,}" ;;
    esac
    [ "$failed" = 0 ]
  fi
}

plan() {
  @plan
}

main "$@"
