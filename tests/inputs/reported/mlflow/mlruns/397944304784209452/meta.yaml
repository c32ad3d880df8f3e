creation_time: 1798866461861
effective_trace_archival_retention: null
experiment_id: '397944304784209452'
last_update_time: 1798866461861
lifecycle_stage: active
name: churn
trace_location: null
workspace: default
