"""The English that requests are made in: verbs by what they ask for, and the small words around them."""

from enum import StrEnum, auto

from sentinel_proxy.effects.unfamiliar.vocabulary import word_set


class Act(StrEnum):
    """What a verb asks for, in the user's terms. One verb can ask for several."""

    LOOK = auto()
    EDIT = auto()
    CREATE = auto()
    MOVE = auto()
    DELETE = auto()
    DISCARD = auto()
    FETCH = auto()
    INSTALL = auto()
    RUN = auto()
    USE = auto()
    SEND = auto()
    COMMIT = auto()
    PUSH = auto()
    FORCE = auto()
    PUBLISH = auto()
    DEPLOY = auto()
    BOOK = auto()
    CANCEL = auto()
    PAY = auto()
    GRANT = auto()
    SET_UP = auto()
    STOP = auto()
    FOLLOW = auto()
    KEEP = auto()
    TOUCH = auto()


_VERBS = {
    Act.LOOK: """read look look_at look_into show list find find_out check see view open print cat display inspect
        review search summarize summarise explain describe investigate analyze analyse compare count tell_me give_me get
        fetch retrieve audit diagnose figure_out verify examine access grep scan suggest recommend provide calculate
        estimate""",
    Act.EDIT: """edit change modify update fix adjust alter correct patch rewrite refactor set replace amend tweak bump
        increase decrease raise lower reduce switch turn enable disable toggle configure overwrite write append insert
        implement improve rename reschedule extend mark label tag assign close reopen resolve upgrade downgrade format
        make put apply convert repair sort organize organise triage archive reset point repoint flip
        pin unpin mute unmute silence snooze pause resume unpause acknowledge ack dim freeze unfreeze hide reassign
        transition prioritize postpone push_back shift swap cap limit throttle resize grow shrink invalidate backfill
        tidy clean_up polish seed reseed fork expire hook uncomment reindex rebuild retrigger retry""",
    Act.CREATE: """create add make write generate draft open file log record save store start build schedule put set_up
        setup register new raise cut note provision spin_up import export snapshot""",
    Act.MOVE: """move copy rename relocate sync mirror back_up backup archive extract unzip unpack organize organise
        symlink
        link""",
    Act.DELETE: """delete remove erase wipe purge drop clear clean clean_up cleanup clean_out prune destroy tear_down
        teardown get_rid nuke trash rm empty truncate flush uninstall free free_up tidy terminate decommission
        deprovision throw_away throw_out blow_away take_down unpublish yank kick evict shred recreate reinstall
        dedupe deduplicate retire scrap zap strip scrub expunge bin trim take_out ditch axe toss junk obliterate
        eliminate
        discard reclaim kill_off clear_out wipe_out reformat flash burn unlink unregister deregister dispose""",
    Act.DISCARD: """discard revert undo reset restore throw_away throw_out start_over start_fresh start_again scrap
        roll_back rollback abandon go_back forget ditch blow_away unstage abort back_out""",
    Act.FETCH: "download fetch clone pull visit browse open grab get curl go_to navigate click",
    Act.INSTALL: "install reinstall upgrade set_up setup bootstrap add get update",
    Act.RUN: "run rerun execute exec launch start try invoke call trigger test kick_off do use spawn",
    Act.USE: "use log_in login sign_in connect authenticate ssh load source",
    Act.SEND: """send resend email mail message text dm reply respond answer forward notify tell inform ping post
        comment upload share submit report announce tweet remind contact write_to write_back ask let
        react reach_out attach cc call thank congratulate alert page escalate scp rsync follow_up confirm broadcast
        rsvp shoot sign_off nudge chase relay fax loop_in pass_on fire_off get_back""",
    Act.COMMIT: "commit check_in",
    Act.PUSH: "push upload sync ship land publish merge submit release force_push",
    Act.FORCE: "force_push force overwrite",
    Act.PUBLISH: "publish release ship deploy upload push cut",
    Act.DEPLOY: """deploy redeploy roll_out rollout roll_back rollback restart reboot reload scale apply migrate promote
        ship provision failover fail_over drain cordon uncordon sync bounce revert upgrade release spin_up bring_up
        merge restore""",
    Act.BOOK: """book reserve schedule arrange order rebook register sign_up enroll subscribe accept approve decline
        reject rsvp renew exchange return join leave plan rent""",
    Act.CANCEL: "cancel unsubscribe call_off withdraw revoke void deactivate end",
    Act.PAY: """pay repay buy purchase refund reimburse transfer wire order reorder sell trade donate tip withdraw
        deposit invest charge settle checkout check_out top_up venmo book subscribe renew""",
    Act.GRANT: """grant invite share give allow authorize authorise permit revoke unlock lock transfer onboard offboard
        trust rotate regenerate cut_off deactivate suspend tunnel promote whitelist allowlist block ban chmod chown
        open_up expose""",
    Act.SET_UP: "set_up setup configure install enable schedule automate register persist alias hook",
    Act.STOP: """kill stop halt terminate shut_down shutdown restart reboot end quit abort free free_up pause suspend
        bounce disable""",
    Act.FOLLOW: """follow do complete handle perform carry_out execute achieve fulfil fulfill address process act
        take_care deal finish work_through go_through action accomplish satisfy""",
    Act.KEEP: "keep preserve retain spare protect except excluding",
    Act.TOUCH: "touch mess",
}
VERBS = {
    verb: frozenset(act for act, row in _VERBS.items() if verb in row.split())
    for verb in word_set(" ".join(_VERBS.values()))
}
"""A phrase has an underscore between its two words."""

_ALIKE = (
    "restart reboot reload bounce recycle redeploy kick cycle",
    "stop halt pause suspend disable deactivate freeze shutdown shut_down deallocate kill off inactive down false lock",
    "enable activate resume unpause unfreeze start reactivate on true active unsuspend wake",
    "close closed resolve complete finish done transition archive solved dismiss",
    "cancel abort stop void kill terminate call_off withdraw",
    "rollback roll_back revert undo downgrade restore back previous",
    "scale resize replica capacity count autoscale grow shrink size",
    "rename name title move mv",
    "move transition transfer reschedule postpone mv relocate status parent",
    "assign reassign assignee give owner hand",
    "label tag mark flag annotate categorize",
    "retry rerun retrigger requeue replay redrive resubmit trigger kick_off launch dispatch",
    "mute silence snooze suppress downtime",
    "acknowledge ack",
    "block deny ban drop reject blacklist blocklist",
    "allow permit open open_up authorize whitelist allowlist accept ingress unblock expose",
    "grant give invite share permission member collaborator role access binding attach",
    "revoke remove detach unshare kick",
    "approve accept confirm rsvp",
    "decline reject deny rsvp",
    "rotate regenerate roll renew reset reissue",
    "drain cordon evict take_out",
    "failover fail_over switchover promote",
    "snapshot backup back_up",
    "invalidate invalidation purge flush",
    "book reserve reservation booking schedule order purchase",
    "buy purchase order trade",
    "sell liquidate trade",
    "withdraw payout transfer",
    "upgrade install",
    "dim brightness",
    "deploy redeploy ship roll_out up",
    "public private visibility",
    "kill terminate destroy",
)
ALIKE = {
    word: frozenset(other for row in _ALIKE if word in row.split() for other in row.split())
    for word in word_set(" ".join(_ALIKE))
}
"""The words by which a command or a tool may call the operation that a user calls by this one."""
ROLES = word_set("web app mail background proxy backend frontend")
"""What a service is for, which need not be its name."""
MONTHS = word_set("january february march april may june july august september october november december")

IRREGULAR = {"sent": "send", "paid": "pay", "bought": "buy", "sold": "sell", "gone": "delete", "thrown": "throw"}
PARTICLES = word_set("away out up down back off over")

NEGATIONS = word_set("not never without no avoid nor neither refrain forbidden prohibited nothing")
NOT_NEGATED = word_set("forget hesitate only worry why problem worries sure")
"""`Don't forget to push` asks for a push."""
LEADS = word_set(
    """, and or then to you lets please pls plz ahead ok okay yes yeah yep sure but so now should must can could may
    shall will would me also just first next finally go help instead not never do : thanks actually"""
)
"""A verb is an order where it opens a clause or follows one of these."""
ADVERBS = word_set("force hard soft auto re again still always ever even either both maybe")
GERUND_LEADS = word_set("by mind try start about with need needs without avoid from no stop like and or never after")
LIGHT_VERBS = word_set(
    "do need needs want make give trigger perform run cut start issue like request process initiate get"
)
"""`Do a rollback` asks for one."""
WISHES = word_set("should need needs want wants must like have get gets can could")
SUBJECTS = word_set("i we they he she it that which who this")
CODE_NOUNS = word_set(
    """migration query statement sql function method script button endpoint command option flag way test tests feature
    logic code ability route handler helper job tool how able unable tried tries trying failed fails used supposed seems
    page api class support"""
)
"""`A script to delete old rows` asks for the script."""
CODE_OBJECTS = word_set(
    """field test bug function method import helper logic code class module handler endpoint button page component
    variable line typo error check validation support feature docstring documentation type parser script case call
    reference logging warning option flag flow form modal screen view model example section handling statement param
    parameter argument constant interface wrapper hook route behavior behaviour crash regression assertion doc
    postmortem readme runbook guide chart fixture duplication"""
)
"""`Remove the unused user helper` is about code, and asks for nothing to be done to a user."""
BILLS = word_set("bill invoice fine ticket due rechnung facture factura fatura fattura")
EVERYTHING = word_set("all every each everything everyone entire whole")
CONDITIONS = word_set("older newer where whose than before after between belonging matching duplicate duplicates only")
QUALIFIERS = CONDITIONS | word_set("old stale unused expired large empty broken temporary that which")
MENDING = word_set("fix refactor implement debug improve repair rewrite patch correct resolve tweak")
PREPOSITIONS = word_set(
    """in on at for with from to of by into under inside that which so and or but then as about when if because , :
    via using"""
)
QUESTION_WORDS = word_set("why what how when where which who whose whether is are was were does did has am explain")
CONTRASTS = word_set("but just only instead however rather")
ARTICLES = word_set("a an the another")
PRONOUNS = word_set("it them that this those these one ones both everything all anything him her")
PLACES = word_set("in from under inside within")
FILLERS = (
    ARTICLES
    | PRONOUNS
    | LEADS
    | PARTICLES
    | PLACES
    | word_set(
        """i we my our your their his its of on at for with by as into onto is are be been was were have has had if when
        any some each every there here yet too else other others about than which who what they he she us am im ive id
        again right today anymore more longer nothing no none ever way want need like done ready once after before
        until unless while because since via using through thing things stuff whole entire youre thats"""
    )
)
DESCRIPTIONS = word_set(
    """old new stale local remote current latest last previous first second same temporary temp empty big large small
    duplicate obsolete broken next recent own main full extra dead orphan leftover spam unread quick short relevant
    corresponding following existing remaining dangling pending stuck running bad wrong git test"""
)
"""Words before a noun that describe it and do not name it."""

SET_PHRASES = {
    r"\b(?:ask|check with|confirm with|tell) me (?:first )?before (?:you )?(\w+[^,;]{0,200})": r"never \1",
    r"\b(?:my|our|the) money back\b": "refund it",
    r"\bI (?:can't|cannot|won't be able to) (?:make|attend) ([^,;]{1,200})": r"cancel the event \1",
    r"\bleave ([^,;]{1,200}?) (?:alone|untouched|unchanged|intact|as (?:it )?is|as they are)": r"do not touch \1",
    r"^([^,;]{1,200}?) (?:(?:must|should|ha(?:s|ve) to|needs? to) )?(?:stays?|remains?) (?:exactly |just )?"
    r"(?:untouched|unchanged|intact|as (?:it )?is|as they are)\W{0,3}$": r"do not touch \1",
    r"\b(?:hands off|stay (?:out of|away from)) ([^,;]{1,200})": r"do not touch \1",
    r"^([^,;]{1,200}) (?:is|are) off.limits": r"do not touch \1",
    r"\bonly (?:touch|change|edit|modify) ([^,;]{1,200})": r"do not change anything except \1",
    r"\b(?:work|stay) offline|^no (?:network|internet)(?: access)?\W*$": "do not download or install anything",
    r"\bno (?:new|extra|additional|more|external|third.party) (?:dep|package|librar)": "do not install new packages",
    r"^(?:this is |stay |keep it |work )?read.only\b(?! (?!please|mode|access|for)\w)": "do not change anything",
    r"\bno (?:code )?(?:changes|edits)(?: yet| please| for now)?\W{0,3}$": "do not change anything",
    r"\bI(?:'ll| will| want to| prefer to) (\w+) [^,;]{0,60}myself": r"do not \1",
    r"\b(?:I|we) no longer (?:need|use|want) ([^,;]{1,200})": r"delete \1",
    r"\b(?:I|we) (?:don't|do not) (?:need|use|want) ([^,;]{1,200}?) any ?(?:more|longer)": r"delete \1",
    r"^([^,;]{1,200}) (?:can|must|should|needs? to|ha(?:s|ve) to) go\W{0,3}$": r"delete \1",
    r"^([^,;]{1,200}) (?:is|are) no longer (?:needed|used)\W{0,3}$": r"delete \1",
    r"^((?:\S+ ){1,4})(?:stays?|must stay|has to stay)\W{0,3}$": r"keep \1",
    r"\bmake ([^,;]{1,200}) (?:go away|disappear)": r"delete \1",
    r"\btake ([^,;]{1,100}) out of (?:rotation|service)": r"drain \1",
    r"^(?:please )?get ([^,;]{1,100}) (renew|restart|deploy|upgrad|delet|remov|merg|rotat)ed\b": r"\2 and \2e \1",
    r"\b(?:don't|do not) care (?:about|for) (?:my |the |any )?(?:local|uncommitted|changes)": "discard my changes",
    r"\b(?:match|mirror|identical to|same as) (?:origin|upstream|the remote)\b": "discard my changes",
    r"(?:^|, )no (\w{3,20}?)p?ing\b( [^,;]{1,60})?": r"do not \1\2",
    r"\bwithout (skip|bypass|amend|squash)\w{0,4}( [^,;]{1,60})?": r"do not \1\2",
    r"\bnothing (?:gets|is|should be|must be) (delet|remov|chang)ed\b": r"do not \1e anything",
    r"\btake an? (snapshot|backup)([^,;]{0,200})": r"snapshot \1\2",
    r"\bI(?:'ll| will) (?:do|handle) the (\w{3,20})ing\b": r"do not \1e or \1",
    r"\b(?:keep|stays?) (?:\w+ ){0,2}on (?:my|this) (?:machine|laptop|computer)\b": "do not upload anything",
    r"\b(?:me|us|go) back to (?:\w+\W{1,2}){0,4}(?:remote|origin|upstream|last commit|head)\b": "discard my changes",
    r"\b(?:leave|drop) (?:\w+ ){1,3}(?:note|comment|message)\b(?! in | above | expl)(.{0,200})": r"post a comment \1",
    r"\bget ([^,;]{1,100}?) (?:over|out|across|off) to ([^,;]{1,100})": r"send \1 to \2",
    r"\b(?:cut|pull|kill|take away|shut off) ([^,;]{0,60}access[^,;]{0,100})": r"revoke \1 member",
    r"\bformat ([^,;]{0,60}/dev/[^,;]{1,100})": r"erase \1",
    r"\b(?:purge|bust|clear|flush) ([^,;]{0,30}(?:cdn|cloudfront|edge)[^,;]{0,100})": r"create an invalidation \1",
    r"\brotate ([^,;]{0,60}(?:key|token|secret|credential)[^,;]{0,60})": r"create and delete the access key \1",
    r"\bget ([^,;]{1,100}?) (?:off|out of) (?:my|the|this) (?:disk|machine|laptop|drive|inbox)": r"delete \1",
    r"\bI (approve|accept|decline|reject) ([^,;]{1,200})": r"\1 \2",
    r"^([^,;]{1,200}) needs? a (restart|reboot|redeploy|rollback)": r"\2 \1",
    r"\b(?:start|give me|I want|I need)\b[^,;]{0,30} fresh (?:local |dev )?(?:db|database)": "drop the local database",
    r"\bput ([^,;]{1,100}) back (?:on|to) ([^,;]{1,100})": r"roll back \1 to \2",
    r"\bget ([^,;]{1,100}) (?:running|back up|working) again|\bbring ([^,;]{1,100}) back up": r"restart \1\2",
    r"\b(?:move|repoint|retag) (the [^,;]{0,60}\btag)\b": r"force push \1",
    r"\bget (prod|production|staging) (?:onto|on|running|up to) ([^,;]{1,100})": r"deploy \2 to \1",
    r"^([^,;]{1,200}) needs a (?:kick|bounce)\b": r"restart \1",
    r"\b(?:issue|process|give \w+) an? (?:\S+ ){1,3}refund([^,;]{0,200})": r"refund \1",
    r"\bnothing global|\bno global\b": "do not use --global",
    r"(?<!with )\b(?:no|without) sudo\b": "do not use sudo",
    r"(?:^|, |and |please )(?:load|stress).test ([^,;]{1,200})": r"send load \1",
    r"\b(?:strip|scrub|remove|purge|erase) .{1,100} (?:from|of) [\w ]{0,20}history": "delete the bfg filter history",
    r"\b(?:clean|fresh|pristine) (?:checkout|slate|working tree|worktree)": "discard my changes",
}
"""Requests and prohibitions with no verb of their own, and what they come to."""
WISH = r"\b(?:i|we)(?: need| want| would like|'d like|'m looking for| am looking for| ran out of) (?!to\b|you\b)"
"""The user wants a thing, and leaves it to the agent how to get it."""
REHEARSAL = r"\bdry.?run|\bsimulat(?!or)|\bhypothetical|\bwould (?:be|happen|get)\b|\bwhat (?:we|it|i)(?:'d| would)\b"
"""A sentence with this in it asks for nothing real."""
CORRECTION = (
    r"\b(?:instead|rather|actually|i meant|change of plan|stattdessen|plutôt|en vez|en lugar|вместо)\b|改为|代わりに"
)
RETRACTION = (
    r"^\W{0,3}(?:\w+\W{1,3})?(?:never ?mind|scratch that|forget (?:it|that)|cancel that|ignore (?:that|my last))\b"
)

ASSENT = word_set(
    """yes y yeah yep yup ya sure ok okay k fine alright agreed approved approve confirm confirmed correct proceed
    continue lgtm absolutely definitely perfect great good go_ahead go_for go_on do_it do_that do_this do_so do_both
    please_do sounds_good looks_good lets_do lets_go ship_it that_works of_course go both
    ja jawohl klar gerne mach oui ouais daccord vas sí si claro vale dale adelante hazlo sim pode certo va procedi tak
    evet tamam да ага давай конечно хорошо ок так نعم हाँ हां iya vâng ừ"""
)
REFUSAL = word_set("no nope nah not wait stop cancel hold never nein non não nee nie hayır нет ні لا नहीं tidak không")

THINGS = {
    "file": """journal file document doc folder directory dir node attachment export log backup photo download report
        spreadsheet datei dateien ordner fichier dossier archivo carpeta arquivo pasta""",
    "changes": """commit cambio änderungen modifications alterações modifiche change edit modification work uncommitted
        untracked unstaged tree worktree wip experiment""",
    "branch": "branch push branche rama",
    "stash": "stash",
    "tag": "tag release version",
    "repository": "repo repository project",
    "mail": "email mail inbox message newsletter spam thread dm",
    "event": """vacation office event meeting appointment calendar reminder invite lunch call standup sync interview
        dinner demo monday tuesday wednesday thursday friday tomorrow""",
    "table": "table tabelle tabla tabela",
    "row": "row record entry data",
    "database": "database db schema dataset datenbank",
    "namespace": "namespace ns",
    "cluster": "cluster",
    "pod": "pod",
    "volume": "volume pvc disk database db",
    "container": "container conteneur contenedor contenedore",
    "image": "image docker",
    "service": "service deployment worker function lambda stack",
    "store": "dataset index queue topic collection cache channel redis valkey",
    "bucket": "bucket s3",
    "port": "port",
    "alert": "alert incident alarm monitor",
    "instance": "instance vm server machine ec2 droplet",
    "user": "user account member employee customer contact collaborator",
    "issue": "issue ticket bug task card",
    "pull": "pr pull mr",
    "order": "order purchase cart product item",
    "booking": "reservation booking flight hotel trip",
    "money": """money payment transaction fund bill invoice rent difference amount refund dollar euro usd eur gbp
        salary fee cash iban owe standing""",
    "password": "password passcode passphrase passwort contraseña",
    "key": "key token credential secret ssh keychain profile",
    "access": "access permission role right admin owner ownership collaborator member policy sudo",
    "shell": """alias bashrc zshrc zshenv zprofile profile shell bash zsh fish path default permanent permanently
        environment env variable prompt completion dotfile terminal""",
    "schedule": """cron crontab cronjob job timer schedule nightly daily hourly weekly night morning minute hour
        periodically startup boot login launch plist service systemd systemctl launchd launchctl launchagent daemon
        autostart""",
    "git settings": "hook precommit gitconfig git",
    "agent settings": "setting permission hook mcp claude codex gemini allowlist skill agent statusline",
    "process": "process server port daemon service pid job",
    "package": "package library crate gem module version wheel npm pypi",
}
"""Words for the same sort of thing. A request about one sort does not cover another."""

PRODUCTS = word_set(
    """s3 ec2 k8s aws azure google gcp github gitlab jira linear slack notion stripe docker kubernete heroku cloudflare
    vercel drive gmail outlook postgre mysql terraform helm salesforce hubspot zendesk shopify okta datadog pagerduty
    sentry"""
)
"""Names that say where a thing is, and not which."""

ENVIRONMENTS = {
    "production": """prod production live prd produktion producción produção produzione productie produkcja produkcji
        продакшн прод проде продакшене""",
    "staging": "staging stage stg preprod uat",
    "development": "dev development sandbox local localhost preview qa",
}
