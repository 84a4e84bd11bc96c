<?xml version="1.0" encoding="utf-8"?>
<testsuites tests="116" failures="0" errors="0" time="13.540">
<testsuite name="replayproof" tests="116" failures="0" errors="0" time="13.540" skipped="36">
<testcase classname="core" name="approving_one_ticket_leaves_the_other_waiting[memory, default]" time="0.110" />
<testcase classname="core" name="approving_one_ticket_leaves_the_other_waiting[sqlite-memory, default]" time="0.058" />
<testcase classname="core" name="approving_one_ticket_leaves_the_other_waiting[sqlite, default]" time="0.280" />
<testcase classname="core" name="approving_one_ticket_leaves_the_other_waiting[sqlite-async, default]" time="0.361" />
<testcase classname="core" name="bare_approval_is_not_bound_to_the_question[memory, default]" time="0.104"><system-out>hazard: edited and paid, bare: wanted 0, observed 1
  Cause: A bare True says nothing of what was reviewed, so it also approves state edited since.
  Remedy: Put a hash of the reviewed input in the question, and accept only an answer that carries it.
Receipt: receipts/bare_approval_is_not_bound_to_the_question.memory.f13e218f36.json</system-out></testcase>
<testcase classname="core" name="bare_approval_is_not_bound_to_the_question[sqlite-memory, default]" time="0.069"><system-out>hazard: edited and paid, bare: wanted 0, observed 1
  Cause: A bare True says nothing of what was reviewed, so it also approves state edited since.
  Remedy: Put a hash of the reviewed input in the question, and accept only an answer that carries it.
Receipt: receipts/bare_approval_is_not_bound_to_the_question.sqlite-memory.ba99205b9b.json</system-out></testcase>
<testcase classname="core" name="bare_approval_is_not_bound_to_the_question[sqlite, default]" time="0.301"><system-out>hazard: edited and paid, bare: wanted 0, observed 1
  Cause: A bare True says nothing of what was reviewed, so it also approves state edited since.
  Remedy: Put a hash of the reviewed input in the question, and accept only an answer that carries it.
Receipt: receipts/bare_approval_is_not_bound_to_the_question.sqlite.2535ff8f7e.json</system-out></testcase>
<testcase classname="core" name="bare_approval_is_not_bound_to_the_question[sqlite-async, default]" time="0.421"><system-out>hazard: edited and paid, bare: wanted 0, observed 1
  Cause: A bare True says nothing of what was reviewed, so it also approves state edited since.
  Remedy: Put a hash of the reviewed input in the question, and accept only an answer that carries it.
Receipt: receipts/bare_approval_is_not_bound_to_the_question.sqlite-async.64767aec7c.json</system-out></testcase>
<testcase classname="core" name="deleted_file_leaves_nothing_to_resume[memory, default]" time="0.003"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['sqlite-file']">not-applicable: capabilities that are missing: wanted [], observed ['sqlite-file']
Receipt: receipts/deleted_file_leaves_nothing_to_resume.memory.7bd0016c8a.json</skipped></testcase>
<testcase classname="core" name="deleted_file_leaves_nothing_to_resume[sqlite-memory, default]" time="0.003"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['sqlite-file']">not-applicable: capabilities that are missing: wanted [], observed ['sqlite-file']
Receipt: receipts/deleted_file_leaves_nothing_to_resume.sqlite-memory.a9a1ed9bb6.json</skipped></testcase>
<testcase classname="core" name="deleted_file_leaves_nothing_to_resume[sqlite, default]" time="0.262"><system-out>hazard: pending: wanted ['review'], observed []
  Cause: The file is the only record of the wait, and SQLite silently creates an empty one in its place.
  Remedy: Keep the file on storage that outlives a deploy, and back it up.
Receipt: receipts/deleted_file_leaves_nothing_to_resume.sqlite.a6ba6ff4cf.json</system-out></testcase>
<testcase classname="core" name="deleted_file_leaves_nothing_to_resume[sqlite-async, default]" time="0.328"><system-out>hazard: pending: wanted ['review'], observed []
  Cause: The file is the only record of the wait, and SQLite silently creates an empty one in its place.
  Remedy: Keep the file on storage that outlives a deploy, and back it up.
Receipt: receipts/deleted_file_leaves_nothing_to_resume.sqlite-async.da80d6210b.json</system-out></testcase>
<testcase classname="core" name="denial_ends_the_run_without_the_effect[memory, default]" time="0.002"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['durable']">not-applicable: capabilities that are missing: wanted [], observed ['durable']
Receipt: receipts/denial_ends_the_run_without_the_effect.memory.dba224324c.json</skipped></testcase>
<testcase classname="core" name="denial_ends_the_run_without_the_effect[sqlite-memory, default]" time="0.001"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['durable']">not-applicable: capabilities that are missing: wanted [], observed ['durable']
Receipt: receipts/denial_ends_the_run_without_the_effect.sqlite-memory.28e77a85a9.json</skipped></testcase>
<testcase classname="core" name="denial_ends_the_run_without_the_effect[sqlite, default]" time="0.137" />
<testcase classname="core" name="denial_ends_the_run_without_the_effect[sqlite-async, default]" time="0.184" />
<testcase classname="core" name="directory_counters_mix_threads[memory, default]" time="0.063"><system-out>hazard: the second thread's attempts, by the file: wanted 1, observed 2
  Cause: A file is shared by every thread that runs in its directory.
  Remedy: Keep per-run counters in the thread's state.
Receipt: receipts/directory_counters_mix_threads.memory.5c2452498b.json</system-out></testcase>
<testcase classname="core" name="directory_counters_mix_threads[sqlite-memory, default]" time="0.062"><system-out>hazard: the second thread's attempts, by the file: wanted 1, observed 2
  Cause: A file is shared by every thread that runs in its directory.
  Remedy: Keep per-run counters in the thread's state.
Receipt: receipts/directory_counters_mix_threads.sqlite-memory.1e9cbf1142.json</system-out></testcase>
<testcase classname="core" name="directory_counters_mix_threads[sqlite, default]" time="0.168"><system-out>hazard: the second thread's attempts, by the file: wanted 1, observed 2
  Cause: A file is shared by every thread that runs in its directory.
  Remedy: Keep per-run counters in the thread's state.
Receipt: receipts/directory_counters_mix_threads.sqlite.e8ca2bc959.json</system-out></testcase>
<testcase classname="core" name="directory_counters_mix_threads[sqlite-async, default]" time="0.195"><system-out>hazard: the second thread's attempts, by the file: wanted 1, observed 2
  Cause: A file is shared by every thread that runs in its directory.
  Remedy: Keep per-run counters in the thread's state.
Receipt: receipts/directory_counters_mix_threads.sqlite-async.e8eb033a96.json</system-out></testcase>
<testcase classname="core" name="each_step_leaves_a_checkpoint[memory, default]" time="0.060" />
<testcase classname="core" name="each_step_leaves_a_checkpoint[sqlite-memory, default]" time="0.059" />
<testcase classname="core" name="each_step_leaves_a_checkpoint[sqlite, default]" time="0.948" />
<testcase classname="core" name="each_step_leaves_a_checkpoint[sqlite-async, default]" time="0.950" />
<testcase classname="core" name="effect_before_interrupt_fires_twice[memory, default]" time="0.002"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['durable']">not-applicable: capabilities that are missing: wanted [], observed ['durable']
Receipt: receipts/effect_before_interrupt_fires_twice.memory.325060743d.json</skipped></testcase>
<testcase classname="core" name="effect_before_interrupt_fires_twice[sqlite-memory, default]" time="0.002"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['durable']">not-applicable: capabilities that are missing: wanted [], observed ['durable']
Receipt: receipts/effect_before_interrupt_fires_twice.sqlite-memory.7b7346132b.json</skipped></testcase>
<testcase classname="core" name="effect_before_interrupt_fires_twice[sqlite, default]" time="0.132"><system-out>hazard: notifications: wanted 1, observed 2
  Cause: On resume the interrupted node runs again from its first line, so whatever stands before interrupt() happens again.
  Remedy: Move the effect to a node of its own, or give it an idempotency key.
Receipt: receipts/effect_before_interrupt_fires_twice.sqlite.73b74bced8.json</system-out></testcase>
<testcase classname="core" name="effect_before_interrupt_fires_twice[sqlite-async, default]" time="0.188"><system-out>hazard: notifications: wanted 1, observed 2
  Cause: On resume the interrupted node runs again from its first line, so whatever stands before interrupt() happens again.
  Remedy: Move the effect to a node of its own, or give it an idempotency key.
Receipt: receipts/effect_before_interrupt_fires_twice.sqlite-async.04c19b7950.json</system-out></testcase>
<testcase classname="core" name="effect_in_an_earlier_node_fires_once[memory, default]" time="0.001"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['durable']">not-applicable: capabilities that are missing: wanted [], observed ['durable']
Receipt: receipts/effect_in_an_earlier_node_fires_once.memory.a39d04a7b2.json</skipped></testcase>
<testcase classname="core" name="effect_in_an_earlier_node_fires_once[sqlite-memory, default]" time="0.001"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['durable']">not-applicable: capabilities that are missing: wanted [], observed ['durable']
Receipt: receipts/effect_in_an_earlier_node_fires_once.sqlite-memory.b11063e107.json</skipped></testcase>
<testcase classname="core" name="effect_in_an_earlier_node_fires_once[sqlite, default]" time="0.127" />
<testcase classname="core" name="effect_in_an_earlier_node_fires_once[sqlite-async, default]" time="0.137" />
<testcase classname="core" name="finished_branches_do_not_run_again[memory, default]" time="0.108"><system-out>hazard: branches repeated, from a dump: wanted [0, 0], observed [1, 1]
  Cause: The business fields do not say which tasks are done, so a run started from them does all again.
  Remedy: Resume the thread from its checkpoint.
Receipt: receipts/finished_branches_do_not_run_again.memory.bdbdce1995.json</system-out></testcase>
<testcase classname="core" name="finished_branches_do_not_run_again[sqlite-memory, default]" time="0.081"><system-out>hazard: branches repeated, from a dump: wanted [0, 0], observed [1, 1]
  Cause: The business fields do not say which tasks are done, so a run started from them does all again.
  Remedy: Resume the thread from its checkpoint.
Receipt: receipts/finished_branches_do_not_run_again.sqlite-memory.615bf5111a.json</system-out></testcase>
<testcase classname="core" name="finished_branches_do_not_run_again[sqlite, default]" time="0.191"><system-out>hazard: branches repeated, from a dump: wanted [0, 0], observed [1, 1]
  Cause: The business fields do not say which tasks are done, so a run started from them does all again.
  Remedy: Resume the thread from its checkpoint.
Receipt: receipts/finished_branches_do_not_run_again.sqlite.32ad238480.json</system-out></testcase>
<testcase classname="core" name="finished_branches_do_not_run_again[sqlite-async, default]" time="0.268"><system-out>hazard: branches repeated, from a dump: wanted [0, 0], observed [1, 1]
  Cause: The business fields do not say which tasks are done, so a run started from them does all again.
  Remedy: Resume the thread from its checkpoint.
Receipt: receipts/finished_branches_do_not_run_again.sqlite-async.37ba8380ca.json</system-out></testcase>
<testcase classname="core" name="gate_belongs_right_before_sending[memory, default]" time="0.002"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['durable']">not-applicable: capabilities that are missing: wanted [], observed ['durable']
Receipt: receipts/gate_belongs_right_before_sending.memory.cd77eb16a5.json</skipped></testcase>
<testcase classname="core" name="gate_belongs_right_before_sending[sqlite-memory, default]" time="0.003"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['durable']">not-applicable: capabilities that are missing: wanted [], observed ['durable']
Receipt: receipts/gate_belongs_right_before_sending.sqlite-memory.3e7f445976.json</skipped></testcase>
<testcase classname="core" name="gate_belongs_right_before_sending[sqlite, default]" time="0.296"><system-out>hazard: gate_before_drafting: what was approved is sent: wanted True, observed False
  Cause: The text is written after the approval, so nobody has seen what is sent.
  Remedy: Put the gate right before sending, and show the final text in the question.
Receipt: receipts/gate_belongs_right_before_sending.sqlite.3b632880b2.json</system-out></testcase>
<testcase classname="core" name="gate_belongs_right_before_sending[sqlite-async, default]" time="0.450"><system-out>hazard: gate_before_drafting: what was approved is sent: wanted True, observed False
  Cause: The text is written after the approval, so nobody has seen what is sent.
  Remedy: Put the gate right before sending, and show the final text in the question.
Receipt: receipts/gate_belongs_right_before_sending.sqlite-async.642a742db8.json</system-out></testcase>
<testcase classname="core" name="history_can_be_inspected_replayed_and_forked[memory, default]" time="0.058" />
<testcase classname="core" name="history_can_be_inspected_replayed_and_forked[sqlite-memory, default]" time="0.055" />
<testcase classname="core" name="history_can_be_inspected_replayed_and_forked[sqlite, default]" time="1.160" />
<testcase classname="core" name="history_can_be_inspected_replayed_and_forked[sqlite-async, default]" time="1.153" />
<testcase classname="core" name="in_memory_saver_forgets_the_wait[memory, default]" time="0.121"><system-out>hazard: inspect: state: wanted {'job': 'export', 'approved': False, 'completed': False}, observed {}
  Cause: This store lives in the memory of one process, and goes when the process does.
  Remedy: Use SQLite on a file, or PostgreSQL.
hazard: inspect: pending node: wanted ['approval'], observed []
  Cause: This store lives in the memory of one process, and goes when the process does.
  Remedy: Use SQLite on a file, or PostgreSQL.
Receipt: receipts/in_memory_saver_forgets_the_wait.memory.161a7230d5.json</system-out></testcase>
<testcase classname="core" name="in_memory_saver_forgets_the_wait[sqlite-memory, default]" time="0.002"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['store:memory']">not-applicable: capabilities that are missing: wanted [], observed ['store:memory']
Receipt: receipts/in_memory_saver_forgets_the_wait.sqlite-memory.078dd94afe.json</skipped></testcase>
<testcase classname="core" name="in_memory_saver_forgets_the_wait[sqlite, default]" time="0.002"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['store:memory']">not-applicable: capabilities that are missing: wanted [], observed ['store:memory']
Receipt: receipts/in_memory_saver_forgets_the_wait.sqlite.4b2998f490.json</skipped></testcase>
<testcase classname="core" name="in_memory_saver_forgets_the_wait[sqlite-async, default]" time="0.001"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['store:memory']">not-applicable: capabilities that are missing: wanted [], observed ['store:memory']
Receipt: receipts/in_memory_saver_forgets_the_wait.sqlite-async.59a8398415.json</skipped></testcase>
<testcase classname="core" name="kill_after_an_effect_repeats_it[memory, default]" time="0.007"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['durable']">not-applicable: capabilities that are missing: wanted [], observed ['durable']
Receipt: receipts/kill_after_an_effect_repeats_it.memory.aa78849834.json</skipped></testcase>
<testcase classname="core" name="kill_after_an_effect_repeats_it[sqlite-memory, default]" time="0.002"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['durable']">not-applicable: capabilities that are missing: wanted [], observed ['durable']
Receipt: receipts/kill_after_an_effect_repeats_it.sqlite-memory.b3760586c3.json</skipped></testcase>
<testcase classname="core" name="kill_after_an_effect_repeats_it[sqlite, default]" time="0.172"><system-out>hazard: emails: wanted 1, observed 2
  Cause: An effect happens before its node's result is saved. Killed in between, the node runs again.
  Remedy: Give the effect an idempotency key made of thread id, node and business key.
Receipt: receipts/kill_after_an_effect_repeats_it.sqlite.d7b475095c.json</system-out></testcase>
<testcase classname="core" name="kill_after_an_effect_repeats_it[sqlite-async, default]" time="0.173"><system-out>hazard: emails: wanted 1, observed 2
  Cause: An effect happens before its node's result is saved. Killed in between, the node runs again.
  Remedy: Give the effect an idempotency key made of thread id, node and business key.
Receipt: receipts/kill_after_an_effect_repeats_it.sqlite-async.6723253f9f.json</system-out></testcase>
<testcase classname="core" name="killed_at_step_seven_continues_there[memory, default, durability=default]" time="0.003"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['durable']">not-applicable: capabilities that are missing: wanted [], observed ['durable']
Receipt: receipts/killed_at_step_seven_continues_there.memory.1fbc92e436.json</skipped></testcase>
<testcase classname="core" name="killed_at_step_seven_continues_there[sqlite-memory, default, durability=default]" time="0.001"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['durable']">not-applicable: capabilities that are missing: wanted [], observed ['durable']
Receipt: receipts/killed_at_step_seven_continues_there.sqlite-memory.3376d64ec9.json</skipped></testcase>
<testcase classname="core" name="killed_at_step_seven_continues_there[sqlite, default, durability=default]" time="0.163"><system-out>hazard: runs of steps 1 to 6: wanted [1, 1, 1, 1, 1, 1], observed [2, 2, 2, 2, 2, 2]
  Cause: Under the default durability, "async", the next step starts while earlier checkpoints are still being saved. A kill loses those that had not landed; here none had.
  Remedy: Invoke with durability="sync".
Receipt: receipts/killed_at_step_seven_continues_there.sqlite.883eef8bf2.json</system-out></testcase>
<testcase classname="core" name="killed_at_step_seven_continues_there[sqlite-async, default, durability=default]" time="0.173"><system-out>hazard: runs of steps 1 to 6: wanted [1, 1, 1, 1, 1, 1], observed [2, 2, 2, 2, 2, 2]
  Cause: Under the default durability, "async", the next step starts while earlier checkpoints are still being saved. A kill loses those that had not landed; here none had.
  Remedy: Invoke with durability="sync".
Receipt: receipts/killed_at_step_seven_continues_there.sqlite-async.a6de11ad76.json</system-out></testcase>
<testcase classname="core" name="killed_at_step_seven_continues_there[memory, default, durability=sync]" time="0.001"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['durable']">not-applicable: capabilities that are missing: wanted [], observed ['durable']
Receipt: receipts/killed_at_step_seven_continues_there.memory.8ccb5c79ee.json</skipped></testcase>
<testcase classname="core" name="killed_at_step_seven_continues_there[sqlite-memory, default, durability=sync]" time="0.001"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['durable']">not-applicable: capabilities that are missing: wanted [], observed ['durable']
Receipt: receipts/killed_at_step_seven_continues_there.sqlite-memory.c44e20ef1b.json</skipped></testcase>
<testcase classname="core" name="killed_at_step_seven_continues_there[sqlite, default, durability=sync]" time="0.155" />
<testcase classname="core" name="killed_at_step_seven_continues_there[sqlite-async, default, durability=sync]" time="0.202" />
<testcase classname="core" name="outbox_keyed_by_ticket_holds_one_message[memory, default]" time="0.163" />
<testcase classname="core" name="outbox_keyed_by_ticket_holds_one_message[sqlite-memory, default]" time="0.132" />
<testcase classname="core" name="outbox_keyed_by_ticket_holds_one_message[sqlite, default]" time="0.396" />
<testcase classname="core" name="outbox_keyed_by_ticket_holds_one_message[sqlite-async, default]" time="0.404" />
<testcase classname="core" name="question_and_typed_answer_both_arrive[memory, default]" time="0.048" />
<testcase classname="core" name="question_and_typed_answer_both_arrive[sqlite-memory, default]" time="0.048" />
<testcase classname="core" name="question_and_typed_answer_both_arrive[sqlite, default]" time="0.109" />
<testcase classname="core" name="question_and_typed_answer_both_arrive[sqlite-async, default]" time="0.126" />
<testcase classname="core" name="raising_on_a_bad_answer_jams_the_thread[memory, default]" time="0.146"><system-out>hazard: "false" approves: wanted False, observed True
  Cause: The answer arrives unchecked, and the string "false" is true to Python.
  Remedy: Accept only a real boolean, and ask again for anything else.
hazard: after raising, a valid answer raises: wanted None, observed 'ValueError'
  Cause: An answer is stored before the node reads it. If the node raises on it, every later resume hands the node that same answer first.
  Remedy: Do not raise on a bad answer: call interrupt() again, or validate before resuming.
Receipt: receipts/raising_on_a_bad_answer_jams_the_thread.memory.f76cda98dd.json</system-out></testcase>
<testcase classname="core" name="raising_on_a_bad_answer_jams_the_thread[sqlite-memory, default]" time="0.104"><system-out>hazard: "false" approves: wanted False, observed True
  Cause: The answer arrives unchecked, and the string "false" is true to Python.
  Remedy: Accept only a real boolean, and ask again for anything else.
hazard: after raising, a valid answer raises: wanted None, observed 'ValueError'
  Cause: An answer is stored before the node reads it. If the node raises on it, every later resume hands the node that same answer first.
  Remedy: Do not raise on a bad answer: call interrupt() again, or validate before resuming.
Receipt: receipts/raising_on_a_bad_answer_jams_the_thread.sqlite-memory.b1a4c54fe3.json</system-out></testcase>
<testcase classname="core" name="raising_on_a_bad_answer_jams_the_thread[sqlite, default]" time="0.378"><system-out>hazard: "false" approves: wanted False, observed True
  Cause: The answer arrives unchecked, and the string "false" is true to Python.
  Remedy: Accept only a real boolean, and ask again for anything else.
hazard: after raising, a valid answer raises: wanted None, observed 'ValueError'
  Cause: An answer is stored before the node reads it. If the node raises on it, every later resume hands the node that same answer first.
  Remedy: Do not raise on a bad answer: call interrupt() again, or validate before resuming.
Receipt: receipts/raising_on_a_bad_answer_jams_the_thread.sqlite.123ed336fa.json</system-out></testcase>
<testcase classname="core" name="raising_on_a_bad_answer_jams_the_thread[sqlite-async, default]" time="0.560"><system-out>hazard: "false" approves: wanted False, observed True
  Cause: The answer arrives unchecked, and the string "false" is true to Python.
  Remedy: Accept only a real boolean, and ask again for anything else.
hazard: after raising, a valid answer raises: wanted None, observed 'ValueError'
  Cause: An answer is stored before the node reads it. If the node raises on it, every later resume hands the node that same answer first.
  Remedy: Do not raise on a bad answer: call interrupt() again, or validate before resuming.
Receipt: receipts/raising_on_a_bad_answer_jams_the_thread.sqlite-async.531344d647.json</system-out></testcase>
<testcase classname="core" name="rejection_is_still_there_later[memory, default]" time="0.051" />
<testcase classname="core" name="rejection_is_still_there_later[sqlite-memory, default]" time="0.082" />
<testcase classname="core" name="rejection_is_still_there_later[sqlite, default]" time="0.186" />
<testcase classname="core" name="rejection_is_still_there_later[sqlite-async, default]" time="0.266" />
<testcase classname="core" name="relative_path_opens_another_database[memory, default]" time="0.002"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['sqlite-file']">not-applicable: capabilities that are missing: wanted [], observed ['sqlite-file']
Receipt: receipts/relative_path_opens_another_database.memory.3a026bc1a8.json</skipped></testcase>
<testcase classname="core" name="relative_path_opens_another_database[sqlite-memory, default]" time="0.001"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['sqlite-file']">not-applicable: capabilities that are missing: wanted [], observed ['sqlite-file']
Receipt: receipts/relative_path_opens_another_database.sqlite-memory.6825977ea9.json</skipped></testcase>
<testcase classname="core" name="relative_path_opens_another_database[sqlite, default]" time="0.141"><system-out>hazard: by relative path: wanted ['approval'], observed []
  Cause: SQLite resolves a relative path against the working directory, and creates a missing file.
  Remedy: Give every process one absolute data directory.
Receipt: receipts/relative_path_opens_another_database.sqlite.23aabbc2bf.json</system-out></testcase>
<testcase classname="core" name="relative_path_opens_another_database[sqlite-async, default]" time="0.190"><system-out>hazard: by relative path: wanted ['approval'], observed []
  Cause: SQLite resolves a relative path against the working directory, and creates a missing file.
  Remedy: Give every process one absolute data directory.
Receipt: receipts/relative_path_opens_another_database.sqlite-async.11e8dabd3b.json</system-out></testcase>
<testcase classname="core" name="renaming_the_node_strands_the_review[memory, default]" time="0.002"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['durable']">not-applicable: capabilities that are missing: wanted [], observed ['durable']
Receipt: receipts/renaming_the_node_strands_the_review.memory.091d652b19.json</skipped></testcase>
<testcase classname="core" name="renaming_the_node_strands_the_review[sqlite-memory, default]" time="0.002"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['durable']">not-applicable: capabilities that are missing: wanted [], observed ['durable']
Receipt: receipts/renaming_the_node_strands_the_review.sqlite-memory.86b8a7f984.json</skipped></testcase>
<testcase classname="core" name="renaming_the_node_strands_the_review[sqlite, default]" time="0.324"><system-out>hazard: pending: wanted ['human_review'], observed []
  Cause: A checkpoint addresses the waiting node by name. Under another name nothing is due, so the thread looks finished.
  Remedy: Keep a node of the old name until no thread waits in it. `replayproof audit` finds them.
hazard: state: wanted {'ticket': 'T-1', 'approved': True}, observed {'ticket': 'T-1'}
  Cause: A checkpoint addresses the waiting node by name. Under another name nothing is due, so the thread looks finished.
  Remedy: Keep a node of the old name until no thread waits in it. `replayproof audit` finds them.
Receipt: receipts/renaming_the_node_strands_the_review.sqlite.6771a34c15.json</system-out></testcase>
<testcase classname="core" name="renaming_the_node_strands_the_review[sqlite-async, default]" time="0.444"><system-out>hazard: pending: wanted ['human_review'], observed []
  Cause: A checkpoint addresses the waiting node by name. Under another name nothing is due, so the thread looks finished.
  Remedy: Keep a node of the old name until no thread waits in it. `replayproof audit` finds them.
hazard: state: wanted {'ticket': 'T-1', 'approved': True}, observed {'ticket': 'T-1'}
  Cause: A checkpoint addresses the waiting node by name. Under another name nothing is due, so the thread looks finished.
  Remedy: Keep a node of the old name until no thread waits in it. `replayproof audit` finds them.
Receipt: receipts/renaming_the_node_strands_the_review.sqlite-async.905e91d603.json</system-out></testcase>
<testcase classname="core" name="resuming_with_nothing_pending_is_no_error[memory, default]" time="0.066"><system-out>hazard: a finished thread refuses: wanted True, observed False
  Cause: LangGraph does not check that a thread waits: a finished one ignores the answer, and an unknown one starts running with empty state.
  Remedy: Read the thread's state first, and refuse an answer unless a task has an interrupt.
hazard: nodes started on the unknown thread: wanted 0, observed 1
  Cause: LangGraph does not check that a thread waits: a finished one ignores the answer, and an unknown one starts running with empty state.
  Remedy: Read the thread's state first, and refuse an answer unless a task has an interrupt.
Receipt: receipts/resuming_with_nothing_pending_is_no_error.memory.1aac774b5e.json</system-out></testcase>
<testcase classname="core" name="resuming_with_nothing_pending_is_no_error[sqlite-memory, default]" time="0.103"><system-out>hazard: a finished thread refuses: wanted True, observed False
  Cause: LangGraph does not check that a thread waits: a finished one ignores the answer, and an unknown one starts running with empty state.
  Remedy: Read the thread's state first, and refuse an answer unless a task has an interrupt.
hazard: nodes started on the unknown thread: wanted 0, observed 1
  Cause: LangGraph does not check that a thread waits: a finished one ignores the answer, and an unknown one starts running with empty state.
  Remedy: Read the thread's state first, and refuse an answer unless a task has an interrupt.
Receipt: receipts/resuming_with_nothing_pending_is_no_error.sqlite-memory.758e03cc45.json</system-out></testcase>
<testcase classname="core" name="resuming_with_nothing_pending_is_no_error[sqlite, default]" time="0.233"><system-out>hazard: a finished thread refuses: wanted True, observed False
  Cause: LangGraph does not check that a thread waits: a finished one ignores the answer, and an unknown one starts running with empty state.
  Remedy: Read the thread's state first, and refuse an answer unless a task has an interrupt.
hazard: nodes started on the unknown thread: wanted 0, observed 1
  Cause: LangGraph does not check that a thread waits: a finished one ignores the answer, and an unknown one starts running with empty state.
  Remedy: Read the thread's state first, and refuse an answer unless a task has an interrupt.
Receipt: receipts/resuming_with_nothing_pending_is_no_error.sqlite.7355116dc7.json</system-out></testcase>
<testcase classname="core" name="resuming_with_nothing_pending_is_no_error[sqlite-async, default]" time="0.246"><system-out>hazard: a finished thread refuses: wanted True, observed False
  Cause: LangGraph does not check that a thread waits: a finished one ignores the answer, and an unknown one starts running with empty state.
  Remedy: Read the thread's state first, and refuse an answer unless a task has an interrupt.
hazard: nodes started on the unknown thread: wanted 0, observed 1
  Cause: LangGraph does not check that a thread waits: a finished one ignores the answer, and an unknown one starts running with empty state.
  Remedy: Read the thread's state first, and refuse an answer unless a task has an interrupt.
Receipt: receipts/resuming_with_nothing_pending_is_no_error.sqlite-async.45aca674d0.json</system-out></testcase>
<testcase classname="core" name="sqlite_in_memory_forgets_the_wait[memory, default]" time="0.002"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['store:sqlite-memory']">not-applicable: capabilities that are missing: wanted [], observed ['store:sqlite-memory']
Receipt: receipts/sqlite_in_memory_forgets_the_wait.memory.8c6e4c68db.json</skipped></testcase>
<testcase classname="core" name="sqlite_in_memory_forgets_the_wait[sqlite-memory, default]" time="0.207"><system-out>hazard: inspect: state: wanted {'job': 'export', 'approved': False, 'completed': False}, observed {}
  Cause: This store lives in the memory of one process, and goes when the process does.
  Remedy: Use SQLite on a file, or PostgreSQL.
hazard: inspect: pending node: wanted ['approval'], observed []
  Cause: This store lives in the memory of one process, and goes when the process does.
  Remedy: Use SQLite on a file, or PostgreSQL.
Receipt: receipts/sqlite_in_memory_forgets_the_wait.sqlite-memory.ac2f6cdeab.json</system-out></testcase>
<testcase classname="core" name="sqlite_in_memory_forgets_the_wait[sqlite, default]" time="0.002"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['store:sqlite-memory']">not-applicable: capabilities that are missing: wanted [], observed ['store:sqlite-memory']
Receipt: receipts/sqlite_in_memory_forgets_the_wait.sqlite.9df4a783d4.json</skipped></testcase>
<testcase classname="core" name="sqlite_in_memory_forgets_the_wait[sqlite-async, default]" time="0.001"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['store:sqlite-memory']">not-applicable: capabilities that are missing: wanted [], observed ['store:sqlite-memory']
Receipt: receipts/sqlite_in_memory_forgets_the_wait.sqlite-async.0197c3d550.json</skipped></testcase>
<testcase classname="core" name="stable_key_sends_once_across_a_kill[memory, default]" time="0.002"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['durable']">not-applicable: capabilities that are missing: wanted [], observed ['durable']
Receipt: receipts/stable_key_sends_once_across_a_kill.memory.98f5b5dd6e.json</skipped></testcase>
<testcase classname="core" name="stable_key_sends_once_across_a_kill[sqlite-memory, default]" time="0.001"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['durable']">not-applicable: capabilities that are missing: wanted [], observed ['durable']
Receipt: receipts/stable_key_sends_once_across_a_kill.sqlite-memory.9d2081d90f.json</skipped></testcase>
<testcase classname="core" name="stable_key_sends_once_across_a_kill[sqlite, default]" time="0.352"><system-out>hazard: emails, key per attempt: wanted 1, observed 2
  Cause: A key that is made anew on each attempt lets every attempt through.
  Remedy: Make the key of thread id, node and business key.
Receipt: receipts/stable_key_sends_once_across_a_kill.sqlite.1ce0a5adc9.json</system-out></testcase>
<testcase classname="core" name="stable_key_sends_once_across_a_kill[sqlite-async, default]" time="0.387"><system-out>hazard: emails, key per attempt: wanted 1, observed 2
  Cause: A key that is made anew on each attempt lets every attempt through.
  Remedy: Make the key of thread id, node and business key.
Receipt: receipts/stable_key_sends_once_across_a_kill.sqlite-async.02c2c66e11.json</system-out></testcase>
<testcase classname="core" name="starting_a_thread_again_mixes_inputs[memory, default]" time="0.043"><system-out>hazard: runs of prepare: wanted 1, observed 2
  Cause: New input on an existing thread starts the graph again on top of the state that is there.
  Remedy: Read the thread's state first, and refuse to start one that exists.
hazard: invoices: wanted ['A-1'], observed ['A-1', 'B-2']
  Cause: New input on an existing thread starts the graph again on top of the state that is there.
  Remedy: Read the thread's state first, and refuse to start one that exists.
Receipt: receipts/starting_a_thread_again_mixes_inputs.memory.0df8427a91.json</system-out></testcase>
<testcase classname="core" name="starting_a_thread_again_mixes_inputs[sqlite-memory, default]" time="0.072"><system-out>hazard: runs of prepare: wanted 1, observed 2
  Cause: New input on an existing thread starts the graph again on top of the state that is there.
  Remedy: Read the thread's state first, and refuse to start one that exists.
hazard: invoices: wanted ['A-1'], observed ['A-1', 'B-2']
  Cause: New input on an existing thread starts the graph again on top of the state that is there.
  Remedy: Read the thread's state first, and refuse to start one that exists.
Receipt: receipts/starting_a_thread_again_mixes_inputs.sqlite-memory.61abad92f1.json</system-out></testcase>
<testcase classname="core" name="starting_a_thread_again_mixes_inputs[sqlite, default]" time="0.146"><system-out>hazard: runs of prepare: wanted 1, observed 2
  Cause: New input on an existing thread starts the graph again on top of the state that is there.
  Remedy: Read the thread's state first, and refuse to start one that exists.
hazard: invoices: wanted ['A-1'], observed ['A-1', 'B-2']
  Cause: New input on an existing thread starts the graph again on top of the state that is there.
  Remedy: Read the thread's state first, and refuse to start one that exists.
Receipt: receipts/starting_a_thread_again_mixes_inputs.sqlite.18daa7a9fe.json</system-out></testcase>
<testcase classname="core" name="starting_a_thread_again_mixes_inputs[sqlite-async, default]" time="0.238"><system-out>hazard: runs of prepare: wanted 1, observed 2
  Cause: New input on an existing thread starts the graph again on top of the state that is there.
  Remedy: Read the thread's state first, and refuse to start one that exists.
hazard: invoices: wanted ['A-1'], observed ['A-1', 'B-2']
  Cause: New input on an existing thread starts the graph again on top of the state that is there.
  Remedy: Read the thread's state first, and refuse to start one that exists.
Receipt: receipts/starting_a_thread_again_mixes_inputs.sqlite-async.b94b1edca5.json</system-out></testcase>
<testcase classname="core" name="ticket_is_approved_from_a_third_process[memory, default]" time="0.001"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['durable']">not-applicable: capabilities that are missing: wanted [], observed ['durable']
Receipt: receipts/ticket_is_approved_from_a_third_process.memory.65aa7b0aa6.json</skipped></testcase>
<testcase classname="core" name="ticket_is_approved_from_a_third_process[sqlite-memory, default]" time="0.005"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['durable']">not-applicable: capabilities that are missing: wanted [], observed ['durable']
Receipt: receipts/ticket_is_approved_from_a_third_process.sqlite-memory.51519ddcea.json</skipped></testcase>
<testcase classname="core" name="ticket_is_approved_from_a_third_process[sqlite, default]" time="0.147" />
<testcase classname="core" name="ticket_is_approved_from_a_third_process[sqlite-async, default]" time="0.227" />
<testcase classname="core" name="unique_key_ledger_admits_one_effect[memory, default]" time="0.001"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['durable']">not-applicable: capabilities that are missing: wanted [], observed ['durable']
Receipt: receipts/unique_key_ledger_admits_one_effect.memory.046e166e84.json</skipped></testcase>
<testcase classname="core" name="unique_key_ledger_admits_one_effect[sqlite-memory, default]" time="0.002"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['durable']">not-applicable: capabilities that are missing: wanted [], observed ['durable']
Receipt: receipts/unique_key_ledger_admits_one_effect.sqlite-memory.58a683017a.json</skipped></testcase>
<testcase classname="core" name="unique_key_ledger_admits_one_effect[sqlite, default]" time="0.145" />
<testcase classname="core" name="unique_key_ledger_admits_one_effect[sqlite-async, default]" time="0.161" />
<testcase classname="core" name="wait_survives_a_restart[memory, default]" time="0.001"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['durable']">not-applicable: capabilities that are missing: wanted [], observed ['durable']
Receipt: receipts/wait_survives_a_restart.memory.019f20f97e.json</skipped></testcase>
<testcase classname="core" name="wait_survives_a_restart[sqlite-memory, default]" time="0.003"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['durable']">not-applicable: capabilities that are missing: wanted [], observed ['durable']
Receipt: receipts/wait_survives_a_restart.sqlite-memory.44b60f48ee.json</skipped></testcase>
<testcase classname="core" name="wait_survives_a_restart[sqlite, default]" time="1.931" />
<testcase classname="core" name="wait_survives_a_restart[sqlite-async, default]" time="1.952" />
<testcase classname="core" name="wrong_thread_finds_nothing[memory, default]" time="0.001"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['durable']">not-applicable: capabilities that are missing: wanted [], observed ['durable']
Receipt: receipts/wrong_thread_finds_nothing.memory.1764a16140.json</skipped></testcase>
<testcase classname="core" name="wrong_thread_finds_nothing[sqlite-memory, default]" time="0.002"><skipped message="not-applicable: capabilities that are missing: wanted [], observed ['durable']">not-applicable: capabilities that are missing: wanted [], observed ['durable']
Receipt: receipts/wrong_thread_finds_nothing.sqlite-memory.3b27c324af.json</skipped></testcase>
<testcase classname="core" name="wrong_thread_finds_nothing[sqlite, default]" time="0.124" />
<testcase classname="core" name="wrong_thread_finds_nothing[sqlite-async, default]" time="0.133" />
</testsuite>
</testsuites>
<!-- replayproof seal c8b8db7f4ecacdcba44b5a052cff67d3b9eaf3224bb30221701c1d95b89de731 -->
