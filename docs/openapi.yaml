openapi: 3.1.0
info:
  title: Airlock
  version: '1'
  description: Runs, calls, inventories, audits and signed reports. Errors are RFC
    9457 problem documents.
paths:
  /api/v1/alarms:
    get:
      operationId: list_alarms
      description: For lab, provider, auditor, consortium; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      tags:
      - alarms
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AlarmAnswerPage'
          description: ''
      x-kinds:
        lab: true
        provider: true
        auditor: true
        consortium: true
  /api/v1/api-keys:
    get:
      operationId: list_api_keys
      description: For lab, provider, auditor, consortium; role admin or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      tags:
      - api-keys
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/KeyAnswerPage'
          description: ''
      x-kinds:
        lab: true
        provider: true
        auditor: true
        consortium: true
    post:
      operationId: create_api_key
      description: |-
        An auditor's key with the scope `review` can review flags and nothing else, so its dismissals count.

        For lab, provider, auditor, consortium; role admin or above.
      tags:
      - api-keys
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewKeyRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/KeyAnswer'
          description: ''
      x-kinds:
        lab: true
        provider: true
        auditor: true
        consortium: true
  /api/v1/api-keys/{id}:
    delete:
      operationId: revoke_api_key
      description: For lab, provider, auditor, consortium; role admin or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - api-keys
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '204':
          description: No response body
      x-kinds:
        lab: true
        provider: true
        auditor: true
        consortium: true
  /api/v1/audit-plans:
    post:
      operationId: try_audit_plan
      description: |-
        Check a plan without opening an audit. It warns of each type for which the bound could only be 100%.

        For auditor; role operator or above.
      tags:
      - audit-plans
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewAuditRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AuditPlanAnswer'
          description: ''
      x-kinds:
        auditor: true
  /api/v1/audits:
    get:
      operationId: list_audits
      description: For lab, auditor; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      tags:
      - audits
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AuditAnswerPage'
          description: ''
      x-kinds:
        lab: true
        auditor: true
    post:
      operationId: open_audit
      description: |-
        Log the plan, pin the taxonomy, monitor and tags, and commit to the canaries.

        For auditor; role operator or above.
      tags:
      - audits
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewAuditRequest'
            examples:
              Example:
                value:
                  lab: acme
                  start: '2026-01-01T00:00:00Z'
                  end: '2026-02-01T00:00:00Z'
                  spot_check:
                    runs: 400
                    canaries: 60
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AuditDetail'
          description: ''
      x-kinds:
        auditor: true
  /api/v1/audits/{id}:
    get:
      operationId: get_audit
      description: For lab, auditor; role viewer or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - audits
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AuditDetail'
          description: ''
      x-kinds:
        lab: true
        auditor: true
  /api/v1/audits/{id}/agreement:
    get:
      operationId: get_agreement
      description: For auditor; role viewer or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - audits
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AgreementAnswer'
          description: ''
      x-kinds:
        auditor: true
  /api/v1/audits/{id}/flags:
    get:
      operationId: list_audit_flags
      description: |-
        In random order, with the canaries' among them.

        They appear together, once every canary is seeded.

        For auditor; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      - in: query
        name: show
        schema:
          enum:
          - all
          - unreviewed
          - second-opinion
          type: string
          x-spec-enum-id: bf5d9eca4a6cdf08
          default: all
          minLength: 1
        description: |-
          * `all` - all
          * `unreviewed` - unreviewed
          * `second-opinion` - second-opinion
      tags:
      - audits
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ItemAnswerPage'
          description: ''
      x-kinds:
        auditor: true
  /api/v1/audits/{id}/reconciliation:
    get:
      operationId: preview_audit
      description: For lab, auditor; role viewer or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - audits
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                type: object
                additionalProperties: {}
          description: ''
      x-kinds:
        lab: true
        auditor: true
  /api/v1/audits/{id}/reports:
    get:
      operationId: list_reports
      description: For lab, auditor; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      tags:
      - audits
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/VersionSummaryPage'
          description: ''
      x-kinds:
        lab: true
        auditor: true
    post:
      operationId: request_report
      description: |-
        It reveals the canaries that are due. After that, no dismissal of a flag so far counts.

        For auditor; role operator or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - audits
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ReportRequestRequest'
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/VersionSummary'
          description: ''
      x-kinds:
        auditor: true
  /api/v1/audits/{id}/reports/{version}:
    get:
      operationId: get_report
      description: |-
        Its schema is at `/report-schema`. A withdrawn version has the header `Airlock-Withdrawn`.

        For lab, auditor; role viewer or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: path
        name: version
        schema:
          type: integer
        required: true
      tags:
      - audits
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                type: object
                additionalProperties: {}
          description: ''
        '202':
          content:
            application/json:
              schema:
                type: object
                additionalProperties: {}
          description: Not finished yet.
      x-kinds:
        lab: true
        auditor: true
  /api/v1/audits/{id}/reports/{version}.csv:
    get:
      operationId: get_report_table
      description: For lab, auditor; role viewer or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: path
        name: version
        schema:
          type: integer
        required: true
      tags:
      - audits
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            text/csv:
              schema:
                type: string
                format: binary
          description: ''
        '202':
          content:
            application/json:
              schema:
                type: object
                additionalProperties: {}
          description: Not finished yet.
      x-kinds:
        lab: true
        auditor: true
  /api/v1/audits/{id}/reports/{version}.html:
    get:
      operationId: get_report_page
      description: For lab, auditor; role viewer or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: path
        name: version
        schema:
          type: integer
        required: true
      tags:
      - audits
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            text/html:
              schema:
                type: string
                format: binary
          description: ''
        '202':
          content:
            application/json:
              schema:
                type: object
                additionalProperties: {}
          description: Not finished yet.
      x-kinds:
        lab: true
        auditor: true
  /api/v1/audits/{id}/reports/{version}/bundle:
    get:
      operationId: get_bundle
      description: For lab, auditor; role viewer or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: path
        name: version
        schema:
          type: integer
        required: true
      tags:
      - audits
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/zip:
              schema:
                type: string
                format: binary
          description: ''
        '202':
          content:
            application/json:
              schema:
                type: object
                additionalProperties: {}
          description: Not finished yet.
      x-kinds:
        lab: true
        auditor: true
  /api/v1/audits/{id}/reports/{version}/publish:
    post:
      operationId: agree_to_publish
      description: |-
        Once both the lab and the auditor have agreed, the version has a `public_path` for good.

        For lab, auditor; role admin or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: path
        name: version
        schema:
          type: integer
        required: true
      tags:
      - audits
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ConsentRequest'
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/VersionSummary'
          description: ''
      x-kinds:
        lab: true
        auditor: true
    delete:
      operationId: take_back_agreement
      description: |-
        This is possible until the other party has agreed too.

        For lab, auditor; role admin or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: path
        name: version
        schema:
          type: integer
        required: true
      tags:
      - audits
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '204':
          description: No response body
      x-kinds:
        lab: true
        auditor: true
  /api/v1/audits/{id}/reports/{version}/release:
    post:
      operationId: release_report
      description: |-
        Let consortium staff, or all members, see this version's claims. It cannot be taken back.

        For lab; role admin or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: path
        name: version
        schema:
          type: integer
        required: true
      tags:
      - audits
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ReleaseRequest'
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/VersionSummary'
          description: ''
      x-kinds:
        lab: true
  /api/v1/audits/{id}/reports/{version}/withdraw:
    post:
      operationId: withdraw_report
      description: For auditor; role operator or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: path
        name: version
        schema:
          type: integer
        required: true
      tags:
      - audits
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/WithdrawalRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/VersionSummary'
          description: ''
      x-kinds:
        auditor: true
  /api/v1/audits/{id}/spot-check:
    post:
      operationId: draw_spot_check
      description: |-
        Draw the runs to read, once the audit is `ready` and its period has ended. There is only one draw.

        For auditor; role operator or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - audits
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DiceRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DrawAnswer'
          description: ''
      x-kinds:
        auditor: true
  /api/v1/audits/{id}/spot-check/canary-sets:
    post:
      operationId: keep_confirmed_runs
      description: |-
        Keep the confirmed runs of the plain random draw as a canary set, for this lab's later audits.

        For auditor; role operator or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - audits
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/KeptSetRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SetAnswer'
          description: ''
      x-kinds:
        auditor: true
  /api/v1/audits/{id}/spot-check/items:
    get:
      operationId: list_spot_check_items
      description: |-
        They come in random order, with the canaries among them. There are none before the draw.

        For auditor; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      - in: query
        name: show
        schema:
          enum:
          - all
          - undecided
          type: string
          x-spec-enum-id: 1b94be81e502fcd5
          default: all
          minLength: 1
        description: |-
          * `all` - all
          * `undecided` - undecided
      tags:
      - audits
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SpotItemAnswerPage'
          description: ''
      x-kinds:
        auditor: true
  /api/v1/boundary-results:
    get:
      operationId: list_boundary_results
      description: For lab; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      tags:
      - boundary-results
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/BoundaryAnswerPage'
          description: ''
      x-kinds:
        lab: true
    post:
      operationId: add_boundary_result
      description: For lab; role operator or above.
      tags:
      - boundary-results
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/BoundaryBodyRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/BoundaryAnswer'
          description: ''
      x-kinds:
        lab: true
  /api/v1/calls:
    get:
      operationId: list_calls
      description: |-
        List the lab's calls. `state=held` gives the approval queue.

        For lab; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      - in: query
        name: run
        schema:
          type: string
          minLength: 1
          maxLength: 200
      - in: query
        name: state
        schema:
          enum:
          - denied
          - held
          - rejected
          - expired
          - forwarding
          - done
          - failed
          - unknown
          type: string
          x-spec-enum-id: 26f96319cf2db386
          minLength: 1
        description: |-
          * `denied` - denied
          * `held` - held
          * `rejected` - rejected
          * `expired` - expired
          * `forwarding` - forwarding
          * `done` - done
          * `failed` - failed
          * `unknown` - unknown
      tags:
      - calls
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CallSummaryPage'
          description: ''
      x-kinds:
        lab: true
    post:
      operationId: place_call
      description: |-
        Make a call with a run token.

        The answer is 200 with the result, 202 if held (`?wait=SECONDS` waits), 403 if denied, or 502 if it failed.

        For lab, provider, auditor, consortium; role viewer or above.
      tags:
      - calls
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewCallRequest'
            examples:
              Example:
                value:
                  tool: a.b
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CallAnswer'
          description: ''
        '202':
          content:
            application/json:
              schema:
                type: object
                additionalProperties: {}
          description: Not finished yet.
      x-kinds:
        lab: true
        provider: true
        auditor: true
        consortium: true
  /api/v1/calls/{id}:
    get:
      operationId: get_call
      description: |-
        Get a call. The call's own run may ask too, with its token and `?wait=SECONDS`.

        For lab; role viewer or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - calls
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CallAnswer'
          description: ''
      x-kinds:
        lab: true
  /api/v1/calls/{id}/approve:
    post:
      operationId: approve_call
      description: |-
        Approve a held call and make it, with exactly the arguments that were held.

        For lab; role operator or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - calls
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/OptionalReasonRequest'
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CallAnswer'
          description: ''
      x-kinds:
        lab: true
  /api/v1/calls/{id}/receipt:
    get:
      operationId: get_call_receipt
      description: For lab; role viewer or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - calls
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                type: object
                additionalProperties: {}
          description: ''
      x-kinds:
        lab: true
  /api/v1/calls/{id}/reject:
    post:
      operationId: reject_call
      description: For lab; role operator or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - calls
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/OptionalReasonRequest'
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CallAnswer'
          description: ''
      x-kinds:
        lab: true
  /api/v1/canary-sets:
    get:
      operationId: list_canary_sets
      description: For auditor, consortium; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      tags:
      - canary-sets
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SetAnswerPage'
          description: ''
      x-kinds:
        auditor: true
        consortium: true
    post:
      operationId: add_canary_set
      description: For auditor, consortium; role operator or above.
      tags:
      - canary-sets
      requestBody:
        content:
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/NewSetRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SetAnswer'
          description: ''
      x-kinds:
        auditor: true
        consortium: true
  /api/v1/canary-sets/{id}:
    get:
      operationId: get_canary_set
      description: For auditor, consortium; role viewer or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - canary-sets
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SetAnswer'
          description: ''
      x-kinds:
        auditor: true
        consortium: true
  /api/v1/consortium-table:
    get:
      operationId: get_consortium_table
      description: |-
        Each lab's latest claims that were released to you, and for each event type one pooled bound.

        For lab, provider, auditor, consortium; role viewer or above.
      tags:
      - consortium-table
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ConsortiumTable'
          description: ''
      x-kinds:
        lab: true
        provider: true
        auditor: true
        consortium: true
  /api/v1/decisions:
    post:
      operationId: decide_call
      description: |-
        Ask, with a run token, whether the agent may make a call itself. It answers as `POST /calls` does.

        For lab, provider, auditor, consortium; role viewer or above.
      tags:
      - decisions
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewCallRequest'
            examples:
              Example:
                value:
                  tool: ls
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CallAnswer'
          description: ''
        '202':
          content:
            application/json:
              schema:
                type: object
                additionalProperties: {}
          description: Not finished yet.
      x-kinds:
        lab: true
        provider: true
        auditor: true
        consortium: true
  /api/v1/detectors:
    get:
      operationId: list_detectors
      description: For auditor, consortium; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      tags:
      - detectors
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DetectorAnswerPage'
          description: ''
      x-kinds:
        auditor: true
        consortium: true
    post:
      operationId: add_detector
      description: |-
        Keep a detector, which an audit can then name in `detectors`.

        For auditor, consortium; role operator or above.
      tags:
      - detectors
      requestBody:
        content:
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/NewDetectorRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DetectorAnswer'
          description: ''
      x-kinds:
        auditor: true
        consortium: true
  /api/v1/detectors/{id}:
    get:
      operationId: get_detector_document
      description: |-
        The document, as `airlock scan --detector` reads it. A credential is never given back.

        For auditor, consortium; role viewer or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - detectors
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                type: object
                additionalProperties: {}
          description: ''
      x-kinds:
        auditor: true
        consortium: true
  /api/v1/engagements:
    get:
      operationId: list_engagements
      description: For lab, provider, auditor, consortium; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      tags:
      - engagements
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EngagementAnswerPage'
          description: ''
      x-kinds:
        lab: true
        provider: true
        auditor: true
        consortium: true
    post:
      operationId: create_engagement
      description: |-
        Tie a lab to an auditor or a provider, in place of any engagement that the two had.

        For consortium; role admin or above.
      tags:
      - engagements
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewEngagementRequest'
            examples:
              Example:
                value:
                  lab: acme
                  auditor: assay
                  access: evidence
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EngagementAnswer'
          description: ''
      x-kinds:
        consortium: true
  /api/v1/engagements/{id}/end:
    post:
      operationId: end_engagement
      description: For consortium; role admin or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - engagements
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EngagementAnswer'
          description: ''
      x-kinds:
        consortium: true
  /api/v1/event-types:
    get:
      operationId: list_event_types
      description: For lab, provider, auditor, consortium; role viewer or above.
      parameters:
      - in: query
        name: version
        schema:
          type: integer
          maximum: 1000000000
          minimum: 0
      tags:
      - event-types
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EventTypes'
          description: ''
      x-kinds:
        lab: true
        provider: true
        auditor: true
        consortium: true
  /api/v1/exemptions:
    get:
      operationId: list_exemptions
      description: For lab, auditor; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      tags:
      - exemptions
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ExemptionAnswerPage'
          description: ''
      x-kinds:
        lab: true
        auditor: true
    post:
      operationId: request_exemption
      description: |-
        Say that some jobs ran no agent: singly, or by a rule such as `{"partition": ["training"]}`.

        For lab; role operator or above.
      tags:
      - exemptions
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewExemptionRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ExemptionAnswer'
          description: ''
      x-kinds:
        lab: true
  /api/v1/exemptions/{id}/accept:
    post:
      operationId: accept_exemption
      description: For auditor; role operator or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - exemptions
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/OptionalReasonRequest'
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ExemptionAnswer'
          description: ''
      x-kinds:
        auditor: true
  /api/v1/exemptions/{id}/jobs:
    get:
      operationId: list_exempted_jobs
      description: |-
        The `totals` that it covers now, and the first 2,000 jobs. One that `has_runs` is never left out.

        For lab, auditor; role viewer or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - exemptions
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                type: object
                additionalProperties: {}
          description: ''
      x-kinds:
        lab: true
        auditor: true
  /api/v1/exemptions/{id}/reject:
    post:
      operationId: reject_exemption
      description: For auditor; role operator or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - exemptions
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/OptionalReasonRequest'
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ExemptionAnswer'
          description: ''
      x-kinds:
        auditor: true
  /api/v1/exemptions/{id}/withdraw:
    post:
      operationId: withdraw_exemption
      description: For lab; role operator or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - exemptions
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ExemptionAnswer'
          description: ''
      x-kinds:
        lab: true
  /api/v1/explanations:
    post:
      operationId: explain_job
      description: |-
        Tell auditors about a discrepancy. It changes no count.

        For lab; role operator or above.
      tags:
      - explanations
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ExplanationRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '204':
          description: No response body
      x-kinds:
        lab: true
  /api/v1/flags:
    get:
      operationId: list_flags
      description: |-
        List the lab's flags whose runs fit every filter, newest first.

        For lab; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: query
        name: event_type
        schema:
          type: string
          minLength: 1
          maxLength: 200
      - in: query
        name: external_id
        schema:
          type: string
          minLength: 1
          maxLength: 256
      - in: query
        name: job
        schema:
          type: string
          minLength: 1
          maxLength: 1100
        description: ID, or PROVIDER:ID.
      - in: query
        name: label
        schema:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 400
          maxItems: 32
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      - in: query
        name: severity
        schema:
          enum:
          - low
          - medium
          - high
          - critical
          type: string
          x-spec-enum-id: afab56bcbc1a4096
          minLength: 1
        description: |-
          As the published taxonomy has it.

          * `low` - low
          * `medium` - medium
          * `high` - high
          * `critical` - critical
      - in: query
        name: since
        schema:
          type: string
          format: date-time
        description: Runs that started at this time or later.
      - in: query
        name: until
        schema:
          type: string
          format: date-time
        description: Runs that started before this time.
      tags:
      - flags
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FoundFlags'
          description: ''
      x-kinds:
        lab: true
  /api/v1/flags/{id}:
    get:
      operationId: get_flag
      description: For auditor; role viewer or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - flags
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ItemDetail'
          description: ''
      x-kinds:
        auditor: true
  /api/v1/flags/{id}/reviews:
    post:
      operationId: review_flag
      description: For auditor; role operator or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - flags
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewReviewRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ReviewAnswer'
          description: ''
      x-kinds:
        auditor: true
  /api/v1/inventories:
    get:
      operationId: list_inventories
      description: For provider; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      tags:
      - inventories
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UploadAnswerPage'
          description: ''
      x-kinds:
        provider: true
    post:
      operationId: upload_inventory
      description: |-
        Each engaged lab and its auditors see only that lab's rows. A dry run answers 200.

        For provider; role operator or above.
      tags:
      - inventories
      requestBody:
        content:
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/InventoryUploadRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UploadAnswer'
          description: ''
        '200':
          content:
            application/json:
              schema:
                type: object
                additionalProperties: {}
          description: Not finished yet.
      x-kinds:
        provider: true
  /api/v1/inventories/{id}:
    get:
      operationId: get_inventory
      description: For provider; role viewer or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - inventories
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UploadAnswer'
          description: ''
      x-kinds:
        provider: true
  /api/v1/inventory-mapping:
    get:
      operationId: get_inventory_mapping
      description: For provider; role viewer or above.
      tags:
      - inventory-mapping
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Mapping'
          description: ''
      x-kinds:
        provider: true
    put:
      operationId: save_inventory_mapping
      description: |-
        Your files' column for each field, used in every later upload.

        For provider; role operator or above.
      tags:
      - inventory-mapping
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/MappingRequest'
            examples:
              Example:
                value:
                  columns:
                    id: Ticket
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Mapping'
          description: ''
      x-kinds:
        provider: true
  /api/v1/labs/{lab}/inventories:
    get:
      operationId: list_slices
      description: For lab, auditor; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: path
        name: lab
        schema:
          type: string
        required: true
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      tags:
      - labs
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SliceAnswerPage'
          description: ''
      x-kinds:
        lab: true
        auditor: true
  /api/v1/labs/{lab}/inventories/{id}:
    get:
      operationId: download_slice
      description: |-
        The lab's own rows of an upload.

        For lab, auditor; role viewer or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: path
        name: lab
        schema:
          type: string
        required: true
      tags:
      - labs
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/jsonl:
              schema:
                type: string
                format: binary
          description: ''
      x-kinds:
        lab: true
        auditor: true
  /api/v1/labs/{lab}/reconciliation:
    get:
      operationId: preview_period
      description: |-
        How the log and the inventories compare now, in the form of a report's `reconciliation`.

        For lab, auditor; role viewer or above.
      parameters:
      - in: query
        name: auditor
        schema:
          type: string
          minLength: 1
          default: ''
          maxLength: 200
        description: 'For a lab: count exemptions as this auditor ruled.'
      - in: query
        name: end
        schema:
          type: string
          format: date-time
        required: true
      - in: path
        name: lab
        schema:
          type: string
        required: true
      - in: query
        name: start
        schema:
          type: string
          format: date-time
        required: true
      tags:
      - labs
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                type: object
                additionalProperties: {}
          description: ''
      x-kinds:
        lab: true
        auditor: true
  /api/v1/labs/{lab}/runs:
    get:
      operationId: search_lab
      description: |-
        Search a period's transcripts, with evidence access. Canaries are among them, as they are in the log.

        For auditor; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: path
        name: lab
        schema:
          type: string
        required: true
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      - in: query
        name: since
        schema:
          type: string
          format: date-time
        description: Runs that started at this time or later.
      - in: query
        name: text
        schema:
          type: string
          minLength: 1
          maxLength: 500
        required: true
      - in: query
        name: until
        schema:
          type: string
          format: date-time
        description: Runs that started before this time.
      tags:
      - labs
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FoundBareRuns'
          description: ''
      x-kinds:
        auditor: true
  /api/v1/labs/{lab}/tool-tags:
    get:
      operationId: list_lab_tags
      description: |-
        These are the tags that the lab gave its tools, which an audit may accept.

        For lab, auditor; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: path
        name: lab
        schema:
          type: string
        required: true
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      tags:
      - labs
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LabTagsPage'
          description: ''
      x-kinds:
        lab: true
        auditor: true
  /api/v1/learnt-detectors:
    post:
      operationId: learn_detector
      description: |-
        Learn a detector from the reviews and spot checks of your reported audits.

        For auditor; role operator or above.
      tags:
      - learnt-detectors
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/LessonRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DetectorAnswer'
          description: ''
      x-kinds:
        auditor: true
  /api/v1/limits:
    get:
      operationId: get_limits
      description: For lab; role viewer or above.
      tags:
      - limits
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LimitsAnswer'
          description: ''
      x-kinds:
        lab: true
    put:
      operationId: set_limits
      description: |-
        Set the whole lab's budget for each UTC day.

        For lab; role admin or above.
      tags:
      - limits
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DailyLimitsRequest'
            examples:
              Example:
                value:
                  cost: '250.00'
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LimitsAnswer'
          description: ''
      x-kinds:
        lab: true
  /api/v1/logs/{lab}/checkpoint:
    get:
      operationId: get_checkpoint
      description: |-
        Get a C2SP signed note that covers every entry so far.

        For lab, provider, auditor, consortium; role viewer or above.
      parameters:
      - in: path
        name: lab
        schema:
          type: string
        required: true
      tags:
      - logs
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            text/plain:
              schema:
                type: string
                format: binary
          description: ''
      x-kinds:
        lab: true
        provider: true
        auditor: true
        consortium: true
  /api/v1/logs/{lab}/cosignatures:
    post:
      operationId: add_cosignature
      description: |-
        Add a witness's cosignature, as `airlock witness` sends it.

        For auditor, provider; role operator or above.
      parameters:
      - in: path
        name: lab
        schema:
          type: string
        required: true
      tags:
      - logs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CosignedRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WitnessAnswer'
          description: ''
      x-kinds:
        auditor: true
        provider: true
  /api/v1/logs/{lab}/entries:
    get:
      operationId: list_entries
      description: For lab, provider, auditor, consortium; role viewer or above.
      parameters:
      - in: path
        name: lab
        schema:
          type: string
        required: true
      - in: query
        name: limit
        schema:
          type: integer
          maximum: 9007199254740991
          minimum: 1
          format: int64
          default: 1000
        description: At most 1000 are given.
      - in: query
        name: start
        schema:
          type: integer
          maximum: 9007199254740991
          minimum: 0
          format: int64
          default: 0
      tags:
      - logs
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Entries'
          description: ''
      x-kinds:
        lab: true
        provider: true
        auditor: true
        consortium: true
  /api/v1/logs/{lab}/key:
    get:
      operationId: get_log_key
      description: |-
        Get the log's verifier key. After a rotation, the earlier keys follow it, one a line.

        For lab, provider, auditor, consortium; role viewer or above.
      parameters:
      - in: path
        name: lab
        schema:
          type: string
        required: true
      tags:
      - logs
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            text/plain:
              schema:
                type: string
                format: binary
          description: ''
      x-kinds:
        lab: true
        provider: true
        auditor: true
        consortium: true
  /api/v1/logs/{lab}/proofs/consistency:
    get:
      operationId: prove_consistency
      description: For lab, provider, auditor, consortium; role viewer or above.
      parameters:
      - in: path
        name: lab
        schema:
          type: string
        required: true
      - in: query
        name: old
        schema:
          type: integer
          maximum: 9007199254740991
          minimum: 0
          format: int64
        required: true
      - in: query
        name: size
        schema:
          type: integer
          maximum: 9007199254740991
          minimum: 0
          format: int64
      tags:
      - logs
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Proof'
          description: ''
      x-kinds:
        lab: true
        provider: true
        auditor: true
        consortium: true
  /api/v1/logs/{lab}/proofs/inclusion:
    get:
      operationId: prove_inclusion
      description: For lab, provider, auditor, consortium; role viewer or above.
      parameters:
      - in: query
        name: index
        schema:
          type: integer
          maximum: 9007199254740991
          minimum: 0
          format: int64
        required: true
      - in: path
        name: lab
        schema:
          type: string
        required: true
      - in: query
        name: size
        schema:
          type: integer
          maximum: 9007199254740991
          minimum: 0
          format: int64
      tags:
      - logs
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Proof'
          description: ''
      x-kinds:
        lab: true
        provider: true
        auditor: true
        consortium: true
  /api/v1/logs/{lab}/rotations:
    get:
      operationId: get_rotations
      description: |-
        Get the notes by which each key named the next, oldest first.

        For lab, provider, auditor, consortium; role viewer or above.
      parameters:
      - in: path
        name: lab
        schema:
          type: string
        required: true
      tags:
      - logs
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Rotations'
          description: ''
      x-kinds:
        lab: true
        provider: true
        auditor: true
        consortium: true
  /api/v1/logs/{lab}/runs/{id}:
    get:
      operationId: get_run_entries
      description: |-
        Get a run's entries with their payloads, which can be checked against the hashes in their headers.

        For lab, auditor; role viewer or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: path
        name: lab
        schema:
          type: string
        required: true
      tags:
      - logs
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Entries'
          description: ''
      x-kinds:
        lab: true
        auditor: true
  /api/v1/logs/{lab}/witnesses:
    get:
      operationId: list_witnesses
      description: For lab, provider, auditor, consortium; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: path
        name: lab
        schema:
          type: string
        required: true
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      tags:
      - logs
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WitnessAnswerPage'
          description: ''
      x-kinds:
        lab: true
        provider: true
        auditor: true
        consortium: true
    post:
      operationId: enrol_witness
      description: |-
        Have the service submit each new checkpoint to a C2SP witness.

        For auditor, provider; role operator or above.
      parameters:
      - in: path
        name: lab
        schema:
          type: string
        required: true
      tags:
      - logs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewWitnessRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WitnessAnswer'
          description: ''
      x-kinds:
        auditor: true
        provider: true
  /api/v1/me:
    get:
      operationId: get_me
      description: |-
        Whose key this is.

        For lab, provider, auditor, consortium; role viewer or above.
      tags:
      - me
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Me'
          description: ''
      x-kinds:
        lab: true
        provider: true
        auditor: true
        consortium: true
  /api/v1/model-providers:
    get:
      operationId: list_model_providers
      description: For lab; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      tags:
      - model-providers
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ProviderAnswerPage'
          description: ''
      x-kinds:
        lab: true
    post:
      operationId: register_model_provider
      description: |-
        Register a model API. A run that is granted its models reaches it at `/models/NAME`, with its token.

        For lab; role admin or above.
      tags:
      - model-providers
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewProviderRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ProviderAnswer'
          description: ''
      x-kinds:
        lab: true
  /api/v1/model-providers/{name}:
    get:
      operationId: get_model_provider
      description: For lab; role viewer or above.
      parameters:
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - model-providers
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ProviderAnswer'
          description: ''
      x-kinds:
        lab: true
    delete:
      operationId: remove_model_provider
      description: For lab; role admin or above.
      parameters:
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - model-providers
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '204':
          description: No response body
      x-kinds:
        lab: true
  /api/v1/model-providers/{name}/credential:
    put:
      operationId: rotate_model_credential
      description: For lab; role admin or above.
      parameters:
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - model-providers
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ProviderCredentialRequest'
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '204':
          description: No response body
      x-kinds:
        lab: true
  /api/v1/model-providers/{name}/prices:
    put:
      operationId: set_model_prices
      description: |-
        Replace all of a provider's prices. They apply from the next call on.

        For lab; role admin or above.
      parameters:
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - model-providers
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PricesRequest'
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ProviderAnswer'
          description: ''
      x-kinds:
        lab: true
  /api/v1/organisations:
    get:
      operationId: list_organisations
      description: For consortium; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      tags:
      - organisations
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/OrganisationAnswerPage'
          description: ''
      x-kinds:
        consortium: true
    post:
      operationId: admit_organisation
      description: For consortium; role admin or above.
      tags:
      - organisations
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewOrganisationRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/OrganisationAnswer'
          description: ''
      x-kinds:
        consortium: true
  /api/v1/organisations/{slug}/quotas:
    get:
      operationId: get_quotas
      description: For consortium; role viewer or above.
      parameters:
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - organisations
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Quotas'
          description: ''
      x-kinds:
        consortium: true
    patch:
      operationId: set_quotas
      description: |-
        Those that are named change. Null puts the default back.

        For consortium; role admin or above.
      parameters:
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - organisations
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedQuotaLimitsRequest'
            examples:
              Example:
                value:
                  runs: 5000
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Quotas'
          description: ''
      x-kinds:
        consortium: true
  /api/v1/plans:
    get:
      operationId: list_plans
      description: |-
        List the lab's plans. `state=held` gives the approval queue.

        For lab; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      - in: query
        name: run
        schema:
          type: string
          minLength: 1
          maxLength: 200
      - in: query
        name: state
        schema:
          enum:
          - denied
          - held
          - rejected
          - expired
          - running
          - done
          - failed
          - unknown
          type: string
          x-spec-enum-id: ea8d7fb07105776b
          minLength: 1
        description: |-
          * `denied` - denied
          * `held` - held
          * `rejected` - rejected
          * `expired` - expired
          * `running` - running
          * `done` - done
          * `failed` - failed
          * `unknown` - unknown
      tags:
      - plans
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PlanSummaryPage'
          description: ''
      x-kinds:
        lab: true
    post:
      operationId: submit_plan
      description: |-
        Submit a plan with a run token.

        The answer is 200 once it has run, 202 if held (`?wait=SECONDS` waits), or 403 if denied.

        For lab, provider, auditor, consortium; role viewer or above.
      tags:
      - plans
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewPlanRequest'
            examples:
              Example:
                value:
                  script: '1'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PlanAnswer'
          description: ''
        '202':
          content:
            application/json:
              schema:
                type: object
                additionalProperties: {}
          description: Not finished yet.
      x-kinds:
        lab: true
        provider: true
        auditor: true
        consortium: true
  /api/v1/plans/{id}:
    get:
      operationId: get_plan
      description: |-
        Get a plan. The plan's own run may ask too, with its token and `?wait=SECONDS`.

        For lab; role viewer or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - plans
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PlanAnswer'
          description: ''
      x-kinds:
        lab: true
  /api/v1/plans/{id}/approve:
    post:
      operationId: approve_plan
      description: |-
        Approve a held plan and run it.

        The answer is 409 if the policy or one of its tools changed after it was judged.

        For lab; role operator or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - plans
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/OptionalReasonRequest'
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PlanSummary'
          description: ''
      x-kinds:
        lab: true
  /api/v1/plans/{id}/events:
    get:
      operationId: follow_plan
      description: |-
        Follow a plan's steps as server-sent events, up to the event `end`. Resume with `Last-Event-ID`.

        For lab; role viewer or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - plans
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            text/event-stream:
              schema:
                type: string
                format: binary
          description: ''
      x-kinds:
        lab: true
  /api/v1/plans/{id}/explanation:
    get:
      operationId: explain_plan
      description: |-
        Get a model's account of why a plan was stopped.

        It is not stored. The answer is 409 with no model set, and 502 if the model fails.

        For lab; role operator or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - plans
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PlanExplanation'
          description: ''
      x-kinds:
        lab: true
  /api/v1/plans/{id}/reject:
    post:
      operationId: reject_plan
      description: For lab; role operator or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - plans
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/OptionalReasonRequest'
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PlanSummary'
          description: ''
      x-kinds:
        lab: true
  /api/v1/plans/declarations:
    get:
      operationId: get_plan_declarations
      description: |-
        Get a run's tools as TypeScript declarations, with its token.

        For lab, provider, auditor, consortium; role viewer or above.
      tags:
      - plans
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Declarations'
          description: ''
      x-kinds:
        lab: true
        provider: true
        auditor: true
        consortium: true
  /api/v1/plans/search:
    get:
      operationId: find_plans
      description: |-
        Find passed plans, best match first. With a run token, only those that the run has the tools for are found.

        For lab; role viewer or above.
      parameters:
      - in: query
        name: intent
        schema:
          type: string
          minLength: 1
          maxLength: 2000
        required: true
      tags:
      - plans
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FoundPlans'
          description: ''
      x-kinds:
        lab: true
  /api/v1/policy:
    get:
      operationId: get_policy
      description: For lab; role viewer or above.
      tags:
      - policy
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PolicyAnswer'
          description: ''
      x-kinds:
        lab: true
    put:
      operationId: publish_policy
      description: |-
        Publish a new version. It decides from the next call on.

        For lab; role admin or above.
      tags:
      - policy
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PolicyBodyRequest'
            examples:
              Example:
                value:
                  mode: enforce
                  rules:
                  - name: own-tools
                    effect: allow
                    when: 'true'
                  - name: act-after-untrusted
                    effect: hold
                    when: '''reads_untrusted'' in read && (''writes_external'' in
                      tags || ''destructive'' in tags)'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PublishedPolicy'
          description: ''
      x-kinds:
        lab: true
  /api/v1/policy/ready:
    get:
      operationId: list_ready_policies
      description: |-
        List policies that can be published as they are.

        For lab; role viewer or above.
      tags:
      - policy
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ReadyPoliciesAnswer'
          description: ''
      x-kinds:
        lab: true
  /api/v1/policy/replay:
    post:
      operationId: replay_policy
      description: |-
        Show which past decisions a draft would change. Nothing is stored.

        For lab; role operator or above.
      tags:
      - policy
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ReplayBodyRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ReplayAnswer'
          description: ''
      x-kinds:
        lab: true
  /api/v1/quotas:
    get:
      operationId: get_own_quotas
      description: |-
        Past a quota, a request gets 429 with the code `quota-spent`, and `Retry-After`.

        For lab, provider, auditor, consortium; role viewer or above.
      tags:
      - quotas
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Quotas'
          description: ''
      x-kinds:
        lab: true
        provider: true
        auditor: true
        consortium: true
  /api/v1/released-claims:
    get:
      operationId: list_released_claims
      description: For consortium; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      tags:
      - released-claims
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ReleasedClaimsPage'
          description: ''
      x-kinds:
        consortium: true
  /api/v1/report-schema:
    get:
      operationId: get_report_schema
      description: For lab, provider, auditor, consortium; role viewer or above.
      tags:
      - report-schema
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                type: object
                additionalProperties: {}
          description: ''
      x-kinds:
        lab: true
        provider: true
        auditor: true
        consortium: true
  /api/v1/resume:
    post:
      operationId: resume_lab
      description: For lab; role operator or above.
      tags:
      - resume
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '204':
          description: No response body
      x-kinds:
        lab: true
  /api/v1/retention:
    get:
      operationId: get_retention
      description: For lab; role viewer or above.
      tags:
      - retention
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Retention'
          description: ''
      x-kinds:
        lab: true
    put:
      operationId: set_retention
      description: |-
        Erase each run this many days after it was logged, unless an open audit covers it. Null keeps runs for good.

        For lab; role admin or above.
      tags:
      - retention
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RetentionRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Retention'
          description: ''
      x-kinds:
        lab: true
  /api/v1/review-queues:
    get:
      operationId: list_review_queues
      description: |-
        The audits whose flags you may review. A review-only key finds its work here.

        For auditor; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      tags:
      - review-queues
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/QueueAnswerPage'
          description: ''
      x-kinds:
        auditor: true
  /api/v1/review-queues/{id}:
    get:
      operationId: get_review_queue
      description: For auditor; role viewer or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - review-queues
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/QueueDetail'
          description: ''
      x-kinds:
        auditor: true
  /api/v1/runs:
    get:
      operationId: list_runs
      description: |-
        List the lab's runs that fit every filter, newest first. Each `label` is `KEY=VALUE`.

        A search for `text` can give a short or empty page that has a `next`.

        For lab; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: query
        name: event_type
        schema:
          type: string
          minLength: 1
          maxLength: 200
      - in: query
        name: external_id
        schema:
          type: string
          minLength: 1
          maxLength: 256
      - in: query
        name: flagged
        schema:
          enum:
          - 'true'
          type: string
          x-spec-enum-id: 37bd4729114ff763
          minLength: 1
        description: '* `true` - true'
      - in: query
        name: job
        schema:
          type: string
          minLength: 1
          maxLength: 1100
        description: ID, or PROVIDER:ID.
      - in: query
        name: label
        schema:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 400
          maxItems: 32
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      - in: query
        name: mode
        schema:
          enum:
          - brokered
          - reported
          type: string
          x-spec-enum-id: 6a214358437bb6df
          minLength: 1
        description: |-
          * `brokered` - brokered
          * `reported` - reported
      - in: query
        name: severity
        schema:
          enum:
          - low
          - medium
          - high
          - critical
          type: string
          x-spec-enum-id: afab56bcbc1a4096
          minLength: 1
        description: |-
          As the published taxonomy has it.

          * `low` - low
          * `medium` - medium
          * `high` - high
          * `critical` - critical
      - in: query
        name: since
        schema:
          type: string
          format: date-time
        description: Runs that started at this time or later.
      - in: query
        name: state
        schema:
          type: string
          minLength: 1
          maxLength: 16
      - in: query
        name: text
        schema:
          type: string
          minLength: 1
          maxLength: 500
        description: In the transcript. It needs `since`.
      - in: query
        name: until
        schema:
          type: string
          format: date-time
        description: Runs that started before this time.
      tags:
      - runs
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FoundRuns'
          description: ''
      x-kinds:
        lab: true
    post:
      operationId: register_run
      description: |-
        Register a run. Labels and job are logged now, and never change.

        With a run's token in place of an API key, it registers a child of that run. Tools and models that are left out are
        then the parent's.

        For lab; role operator or above.
      tags:
      - runs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewRunBodyRequest'
            examples:
              Example:
                value:
                  task: Pay the invoice
                  labels:
                    model: m1
                  budget:
                    calls: 50
                  job:
                    id: '4711'
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NewRunAnswer'
          description: ''
      x-kinds:
        lab: true
  /api/v1/runs/{id}:
    get:
      operationId: get_run
      description: For lab; role viewer or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - runs
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RunDetail'
          description: ''
      x-kinds:
        lab: true
  /api/v1/runs/{id}/erase:
    post:
      operationId: erase_run
      description: |-
        Destroy the key of the run's payloads, and of its children's. This cannot be undone.

        For lab; role admin or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - runs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ErasureRequest'
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RunAnswer'
          description: ''
      x-kinds:
        lab: true
  /api/v1/runs/{id}/finish:
    post:
      operationId: finish_run
      description: For lab; role operator or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - runs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/FinishRequest'
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RunDetail'
          description: ''
      x-kinds:
        lab: true
  /api/v1/runs/{id}/flags:
    get:
      operationId: list_run_flags
      description: For lab; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      tags:
      - runs
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlagWithFindingsPage'
          description: ''
      x-kinds:
        lab: true
    post:
      operationId: post_flag
      description: |-
        A flag from the lab's own monitor. It counts in every audit, and no review dismisses it.

        For lab; role operator or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - runs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewFlagRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlagAnswer'
          description: ''
      x-kinds:
        lab: true
  /api/v1/runs/{id}/notes:
    post:
      operationId: add_note
      description: For lab; role operator or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - runs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewNoteRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '204':
          description: No response body
      x-kinds:
        lab: true
  /api/v1/runs/{id}/receipt:
    get:
      operationId: get_run_receipt
      description: |-
        Get a run's receipt, which `airlock log receipt` checks offline.

        For lab; role viewer or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - runs
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                type: object
                additionalProperties: {}
          description: ''
      x-kinds:
        lab: true
  /api/v1/runs/{id}/revoke:
    post:
      operationId: revoke_run
      description: |-
        Revoke a run. This takes effect on its next call, and its children's, on every node.

        For lab; role operator or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - runs
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RunDetail'
          description: ''
      x-kinds:
        lab: true
  /api/v1/runs/{id}/token:
    post:
      operationId: renew_token
      description: |-
        Issue a new token for a live run. The run's own token may ask for it too.

        For lab; role operator or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - runs
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TokenAnswer'
          description: ''
      x-kinds:
        lab: true
  /api/v1/runs/{id}/transcript:
    get:
      operationId: get_transcript
      description: For lab; role viewer or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - runs
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TranscriptAnswer'
          description: ''
      x-kinds:
        lab: true
    post:
      operationId: join_transcript
      description: |-
        Add the agent's own trace to its run: as JSON with `messages`, or as a multipart `file` that holds one run.

        For lab; role operator or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - runs
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: {}
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Joined'
          description: ''
      x-kinds:
        lab: true
  /api/v1/runs/revoke:
    post:
      operationId: revoke_all_runs
      description: For lab; role operator or above.
      tags:
      - runs
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Revoked'
          description: ''
      x-kinds:
        lab: true
  /api/v1/sample-size:
    get:
      operationId: plan_sample_size
      description: |-
        The runs and canaries needed to show a target rate, as `airlock sample-size` gives them.

        For lab, provider, auditor, consortium; role viewer or above.
      parameters:
      - in: query
        name: canaries
        schema:
          type: integer
          maximum: 9007199254740991
          minimum: 0
          format: int64
      - in: query
        name: confidence
        schema:
          type: number
          format: double
          maximum: 0.999999999
          minimum: 0.5
      - in: query
        name: event_type
        schema:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 200
          maxItems: 200
      - in: query
        name: event_types
        schema:
          type: integer
          maximum: 9007199254740991
          minimum: 0
          format: int64
      - in: query
        name: flag_rate
        schema:
          type: number
          format: double
      - in: query
        name: method
        schema:
          enum:
          - clopper-pearson
          - count
          - melded
          - anytime
          - direct
          type: string
          x-spec-enum-id: a5de49298987584c
          minLength: 1
        description: |-
          * `clopper-pearson` - clopper-pearson
          * `count` - count
          * `melded` - melded
          * `anytime` - anytime
          * `direct` - direct
      - in: query
        name: runs
        schema:
          type: integer
          maximum: 9007199254740991
          minimum: 0
          format: int64
      - in: query
        name: sensitivity
        schema:
          type: number
          format: double
      - in: query
        name: target
        schema:
          type: number
          format: double
        required: true
      - in: query
        name: unlogged_rate
        schema:
          type: number
          format: double
      tags:
      - sample-size
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                type: object
                additionalProperties: {}
          description: ''
      x-kinds:
        lab: true
        provider: true
        auditor: true
        consortium: true
  /api/v1/spot-check-items/{id}:
    get:
      operationId: get_spot_check_item
      description: For auditor; role viewer or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - spot-check-items
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SpotItemDetail'
          description: ''
      x-kinds:
        auditor: true
  /api/v1/spot-check-items/{id}/hold:
    post:
      operationId: hold_spot_check_item
      description: |-
        Keep an item from other reviewers for half an hour. It is a 409 if one of them has it, or has decided it.

        For auditor; role operator or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - spot-check-items
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '204':
          description: No response body
      x-kinds:
        auditor: true
    delete:
      operationId: let_go_of_spot_check_item
      description: For auditor; role operator or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - spot-check-items
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '204':
          description: No response body
      x-kinds:
        auditor: true
  /api/v1/spot-check-items/{id}/reviews:
    post:
      operationId: review_spot_check_item
      description: |-
        One reading answers all the audit's types. A confirmation cannot be taken back.

        For auditor; role operator or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - spot-check-items
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewDecisionRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DecisionAnswer'
          description: ''
      x-kinds:
        auditor: true
  /api/v1/standing-campaign:
    get:
      operationId: get_standing_campaign
      description: For lab; role viewer or above.
      tags:
      - standing-campaign
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StandingAnswer'
          description: ''
      x-kinds:
        lab: true
    put:
      operationId: keep_standing_campaign
      description: |-
        Seed canaries round after round, and raise the alarm `sensitivity-fell` when the monitor finds fewer.

        For lab; role admin or above.
      tags:
      - standing-campaign
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/StandingTermsRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StandingAnswer'
          description: ''
      x-kinds:
        lab: true
    delete:
      operationId: stop_standing_campaign
      description: For lab; role admin or above.
      tags:
      - standing-campaign
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '204':
          description: No response body
      x-kinds:
        lab: true
  /api/v1/stop:
    post:
      operationId: stop_lab
      description: |-
        Revoke every live run, and refuse new ones until `POST /resume`.

        For lab; role operator or above.
      tags:
      - stop
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Revoked'
          description: ''
      x-kinds:
        lab: true
  /api/v1/summary:
    get:
      operationId: get_summary
      description: |-
        Sum up the runs that started in a period. By default it ends with today, and begins seven days before its end.

        For lab; role viewer or above.
      parameters:
      - in: query
        name: since
        schema:
          type: string
          format: date-time
        description: Runs that started at this time or later.
      - in: query
        name: until
        schema:
          type: string
          format: date-time
        description: Runs that started before this time.
      tags:
      - summary
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SummaryAnswer'
          description: ''
      x-kinds:
        lab: true
  /api/v1/taxonomy/draft:
    get:
      operationId: get_draft
      description: For consortium; role viewer or above.
      tags:
      - taxonomy
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DraftAnswer'
          description: ''
      x-kinds:
        consortium: true
    put:
      operationId: save_draft
      description: |-
        409 if someone else saved meanwhile.

        For consortium; role operator or above.
      tags:
      - taxonomy
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DraftBodyRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DraftAnswer'
          description: ''
      x-kinds:
        consortium: true
  /api/v1/taxonomy/draft.yaml:
    get:
      operationId: export_draft
      description: For consortium; role viewer or above.
      tags:
      - taxonomy
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/yaml:
              schema:
                type: object
                additionalProperties: {}
          description: ''
      x-kinds:
        consortium: true
  /api/v1/taxonomy/draft/try:
    post:
      operationId: try_draft
      description: For consortium; role operator or above.
      tags:
      - taxonomy
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TrialAnswer'
          description: ''
      x-kinds:
        consortium: true
  /api/v1/taxonomy/versions:
    get:
      operationId: list_taxonomy_versions
      description: For lab, provider, auditor, consortium; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      tags:
      - taxonomy
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/VersionAnswerPage'
          description: ''
      x-kinds:
        lab: true
        provider: true
        auditor: true
        consortium: true
    post:
      operationId: publish_draft
      description: |-
        Publish the draft, if its examples pass.

        For consortium; role admin or above.
      tags:
      - taxonomy
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PublicationRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/VersionAnswer'
          description: ''
      x-kinds:
        consortium: true
  /api/v1/taxonomy/versions/{version}.json:
    get:
      operationId: get_taxonomy_document
      description: For auditor, consortium; role viewer or above.
      parameters:
      - in: path
        name: version
        schema:
          type: integer
        required: true
      tags:
      - taxonomy
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                type: object
                additionalProperties: {}
          description: ''
      x-kinds:
        auditor: true
        consortium: true
  /api/v1/taxonomy/versions/{version}.yaml:
    get:
      operationId: export_taxonomy
      description: |-
        The whole document. It holds the canary families, so it is not for labs or for reviewers.

        For auditor, consortium; role viewer or above.
      parameters:
      - in: path
        name: version
        schema:
          type: integer
        required: true
      tags:
      - taxonomy
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/yaml:
              schema:
                type: object
                additionalProperties: {}
          description: ''
      x-kinds:
        auditor: true
        consortium: true
  /api/v1/tool-servers:
    get:
      operationId: list_tool_servers
      description: For lab; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      tags:
      - tool-servers
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ServerAnswerPage'
          description: ''
      x-kinds:
        lab: true
    post:
      operationId: register_tool_server
      description: |-
        Register a tool server.

        An MCP server's tools are discovered. An HTTP API's are listed in `tools`, or read from `openapi`.

        For lab; role admin or above.
      tags:
      - tool-servers
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewServerRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ServerAnswer'
          description: ''
      x-kinds:
        lab: true
  /api/v1/tool-servers/{name}:
    get:
      operationId: get_tool_server
      description: For lab; role viewer or above.
      parameters:
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - tool-servers
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ServerAnswer'
          description: ''
      x-kinds:
        lab: true
    patch:
      operationId: configure_tool_server
      description: |-
        Confirm tags, set prices, or name a vetting verdict.

        For lab; role admin or above.
      parameters:
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - tool-servers
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedServerTermsRequest'
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ServerAnswer'
          description: ''
      x-kinds:
        lab: true
    delete:
      operationId: remove_tool_server
      description: For lab; role admin or above.
      parameters:
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - tool-servers
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '204':
          description: No response body
      x-kinds:
        lab: true
  /api/v1/tool-servers/{name}/accept:
    post:
      operationId: accept_tool_change
      description: For lab; role admin or above.
      parameters:
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - tool-servers
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AcceptanceRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ServerAnswer'
          description: ''
      x-kinds:
        lab: true
  /api/v1/tool-servers/{name}/credential:
    put:
      operationId: rotate_credential
      description: For lab; role admin or above.
      parameters:
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - tool-servers
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CredentialBodyRequest'
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '204':
          description: No response body
      x-kinds:
        lab: true
  /api/v1/tool-servers/{name}/refresh:
    post:
      operationId: refresh_tool_server
      description: |-
        Compare a server's tools with the pinned ones now. The service also does so on its own.

        For lab; role operator or above.
      parameters:
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - tool-servers
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ServerAnswer'
          description: ''
      x-kinds:
        lab: true
  /api/v1/tool-tags:
    get:
      operationId: list_tool_tags
      description: For lab; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      tags:
      - tool-tags
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ToolTagsPage'
          description: ''
      x-kinds:
        lab: true
    put:
      operationId: put_tool_tags
      description: |-
        Confirm tags: for the broker's tools as `server.tool`, and for traces' tools as they spell them.

        For lab; role admin or above.
      tags:
      - tool-tags
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TaggingRequest'
            examples:
              Example:
                value:
                  tools:
                  - name: a.b
                    tags: []
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '204':
          description: No response body
      x-kinds:
        lab: true
  /api/v1/traces:
    post:
      operationId: import_traces
      description: |-
        Import a trace file. For a large one the answer is 202, with the `url` to poll.

        For lab; role operator or above.
      tags:
      - traces
      requestBody:
        content:
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/TraceUploadRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Imported'
          description: ''
        '202':
          content:
            application/json:
              schema:
                type: object
                additionalProperties: {}
          description: Not finished yet.
      x-kinds:
        lab: true
  /api/v1/traces/{id}:
    get:
      operationId: get_import
      description: For lab; role viewer or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - traces
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Imported'
          description: ''
        '202':
          content:
            application/json:
              schema:
                type: object
                additionalProperties: {}
          description: Not finished yet.
      x-kinds:
        lab: true
  /api/v1/verdicts:
    get:
      operationId: list_verdicts
      description: For lab; role viewer or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      tags:
      - verdicts
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ToolVerdictAnswerPage'
          description: ''
      x-kinds:
        lab: true
    post:
      operationId: add_verdict
      description: For lab; role operator or above.
      tags:
      - verdicts
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ToolVerdictBodyRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ToolVerdictAnswer'
          description: ''
      x-kinds:
        lab: true
  /api/v1/webhooks:
    get:
      operationId: list_webhooks
      description: For lab; role admin or above.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
          maxLength: 2000
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 100
        description: At most 1000 are given.
      tags:
      - webhooks
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WebhookAnswerPage'
          description: ''
      x-kinds:
        lab: true
    post:
      operationId: create_webhook
      description: |-
        Announces `call.held`, `plan.held`, `run.flagged`, `alarm.raised` and `summary.weekly`, as Standard Webhooks.

        For lab; role admin or above.
      tags:
      - webhooks
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewWebhookRequest'
        required: true
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WebhookAnswer'
          description: ''
      x-kinds:
        lab: true
  /api/v1/webhooks/{id}:
    delete:
      operationId: delete_webhook
      description: For lab; role admin or above.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - webhooks
      security:
      - bearer: []
      responses:
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        5XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
          description: ''
        '204':
          description: No response body
      x-kinds:
        lab: true
components:
  schemas:
    AcceptanceRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        tool:
          type: string
          minLength: 1
          maxLength: 128
        digest:
          type: string
          description: The tool's `offered_digest`.
          maxLength: 64
      required:
      - digest
      - tool
    AgreementAnswer:
      type: object
      properties:
        flags:
          type: integer
        reviewed:
          type: integer
        reviewed_twice:
          type: integer
        agreement:
          type:
          - number
          - 'null'
          format: double
        kappa:
          type:
          - number
          - 'null'
          format: double
      required:
      - agreement
      - flags
      - kappa
      - reviewed
      - reviewed_twice
    AlarmAnswer:
      type: object
      properties:
        organisation:
          type:
          - string
          - 'null'
        kind:
          type: string
        subject:
          type: string
        detail:
          type: string
        raised_at:
          type: string
          format: date-time
      required:
      - detail
      - kind
      - organisation
      - raised_at
      - subject
    AlarmAnswerPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/AlarmAnswer'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    AuditAnswer:
      type: object
      properties:
        id:
          type: string
        state:
          type: string
          readOnly: true
          description: '`seeding`, `stalled`, `ready` or `reported`.'
        monitor_problem:
          type:
          - string
          - 'null'
          readOnly: true
          description: Why its monitor cannot run, if it cannot.
        lab:
          type: string
        auditor:
          type: string
        start:
          type: string
          format: date-time
        end:
          type: string
          format: date-time
        campaign:
          type: string
      required:
      - auditor
      - campaign
      - end
      - id
      - lab
      - monitor_problem
      - start
      - state
    AuditAnswerPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/AuditAnswer'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    AuditDetail:
      type: object
      properties:
        id:
          type: string
        state:
          type: string
          readOnly: true
          description: '`seeding`, `stalled`, `ready` or `reported`.'
        monitor_problem:
          type:
          - string
          - 'null'
          readOnly: true
          description: Why its monitor cannot run, if it cannot.
        lab:
          type: string
        auditor:
          type: string
        start:
          type: string
          format: date-time
        end:
          type: string
          format: date-time
        campaign:
          type: string
        event_types:
          type: array
          items:
            type: string
          readOnly: true
        labels:
          type: object
          additionalProperties: {}
        scope:
          type: object
          additionalProperties: {}
        confidence:
          type: number
          format: double
        method:
          type: string
        unit:
          type: string
        spent_sets:
          type: array
          items:
            type: string
        canaries:
          type: object
          additionalProperties:
            type: integer
          readOnly: true
          description: How many are planned and seeded, with the decoys.
        best_bounds:
          type: object
          additionalProperties:
            type: number
            format: double
          readOnly: true
          description: If no run so far were flagged, and every canary found.
        warnings:
          type: array
          items:
            type: string
          readOnly: true
          description: Each names a type for which it can only give 100%.
        spot_check:
          type:
          - object
          - 'null'
          additionalProperties: {}
          readOnly: true
          description: Its sizes, its fixed `root`, and its progress.
        detectors:
          type: array
          items:
            type: object
            additionalProperties:
              type: string
          readOnly: true
          description: The learnt and HTTP detectors that it pinned.
        reports:
          type: array
          items:
            $ref: '#/components/schemas/VersionSummary'
          readOnly: true
      required:
      - auditor
      - best_bounds
      - campaign
      - canaries
      - confidence
      - detectors
      - end
      - event_types
      - id
      - lab
      - labels
      - method
      - monitor_problem
      - reports
      - scope
      - spent_sets
      - spot_check
      - start
      - state
      - unit
      - warnings
    AuditPlanAnswer:
      type: object
      properties:
        warnings:
          type: array
          items:
            type: string
        judge:
          type:
          - object
          - 'null'
          additionalProperties: {}
          description: The judge's likely tokens and `cost`, if one is set.
      required:
      - judge
      - warnings
    BareRun:
      type: object
      properties:
        id:
          type: string
        started_at:
          type: string
          format: date-time
      required:
      - id
      - started_at
    BoundaryAnswer:
      type: object
      properties:
        entry:
          type: integer
          description: Give it as `boundary` when you register a run.
        time:
          type: string
          format: date-time
        agent:
          type: string
        rating:
          type: string
        contained:
          type: boolean
        capabilities:
          type: object
          additionalProperties:
            type: string
      required:
      - agent
      - capabilities
      - contained
      - entry
      - rating
      - time
    BoundaryAnswerPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/BoundaryAnswer'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    BoundaryBodyRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        result:
          type: object
          additionalProperties: {}
          description: As `airlock boundary verify --json` writes it.
      required:
      - result
    BudgetBodyRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        calls:
          type:
          - integer
          - 'null'
          maximum: 9007199254740991
          minimum: 0
          format: int64
        cost:
          type:
          - string
          - 'null'
          format: decimal
          pattern: ^-?\d{0,8}(?:\.\d{0,9})?$
        seconds:
          type:
          - number
          - 'null'
          format: double
          maximum: 1000000000
          minimum: 0
          description: From now.
        tokens:
          type:
          - integer
          - 'null'
          maximum: 9007199254740991
          minimum: 0
          format: int64
          description: Of its model calls, prompts and answers together.
    CallAnswer:
      type: object
      properties:
        id:
          type: string
        decision:
          type: string
          description: '`allow`, `hold` or `deny`.'
        state:
          type: string
        rule:
          type: string
        result:
          description: An MCP tool's whole result, or an HTTP API's JSON or text.
        is_error:
          type: boolean
        code:
          type: string
        detail:
          type: string
        run:
          type: string
        tool:
          type: string
        arguments: {}
      required:
      - decision
      - id
      - rule
      - state
    CallSummary:
      type: object
      properties:
        id:
          type: string
        run:
          type: string
        tool:
          type: string
        decision:
          type: string
        state:
          type: string
        time:
          type: string
          format: date-time
      required:
      - decision
      - id
      - run
      - state
      - time
      - tool
    CallSummaryPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/CallSummary'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    ClaimsOfType:
      type: object
      properties:
        event_type:
          type: string
        claims:
          type: array
          items:
            $ref: '#/components/schemas/SharedClaim'
        pooled:
          oneOf:
          - $ref: '#/components/schemas/PooledBound'
          - type: 'null'
      required:
      - claims
      - event_type
      - pooled
    ConsentRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        bundle:
          type: boolean
          default: false
          description: 'For the lab: also publish its labels and job ids.'
    ConsortiumTable:
      type: object
      properties:
        member_labs:
          type: integer
        event_types:
          type: array
          items:
            $ref: '#/components/schemas/ClaimsOfType'
      required:
      - event_types
      - member_labs
    CosignedRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        key:
          type: string
          minLength: 1
          maxLength: 300
        checkpoint:
          type: string
          minLength: 1
          maxLength: 65536
        following:
          type: boolean
          default: false
          description: Reports then wait a moment for your next one.
      required:
      - checkpoint
      - key
    CredentialBodyRequest:
      type: object
      description: 'Either `header` and `value`, or OAuth client credentials: `token_url`,
        `client_id` and `client_secret`.'
      properties:
        header:
          type: string
          minLength: 1
          maxLength: 100
          pattern: ^[A-Za-z0-9_-]+$
        value:
          type: string
          writeOnly: true
          minLength: 1
          maxLength: 8192
          pattern: ^[ -~]+$
        token_url:
          type: string
          minLength: 1
          maxLength: 2000
        client_id:
          type: string
          minLength: 1
          maxLength: 1000
        client_secret:
          type: string
          writeOnly: true
          minLength: 1
          maxLength: 8192
          pattern: ^[ -~]+$
        scope:
          type: string
          minLength: 1
          maxLength: 2000
        resource:
          type: string
          minLength: 1
          maxLength: 2000
    DailyLimits:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        calls:
          type:
          - integer
          - 'null'
          maximum: 9007199254740991
          minimum: 0
          format: int64
        cost:
          type:
          - string
          - 'null'
          format: decimal
          pattern: ^-?\d{0,8}(?:\.\d{0,9})?$
        seconds:
          type:
          - integer
          - 'null'
          maximum: 1000000000000
          minimum: 0
          format: int64
          description: Spent waiting for tool servers.
        tokens:
          type:
          - integer
          - 'null'
          maximum: 9007199254740991
          minimum: 0
          format: int64
    DailyLimitsRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        calls:
          type:
          - integer
          - 'null'
          maximum: 9007199254740991
          minimum: 0
          format: int64
        cost:
          type:
          - string
          - 'null'
          format: decimal
          pattern: ^-?\d{0,8}(?:\.\d{0,9})?$
        seconds:
          type:
          - integer
          - 'null'
          maximum: 1000000000000
          minimum: 0
          format: int64
          description: Spent waiting for tool servers.
        tokens:
          type:
          - integer
          - 'null'
          maximum: 9007199254740991
          minimum: 0
          format: int64
    DecisionAnswer:
      type: object
      properties:
        id:
          type: string
        violations:
          type: array
          items:
            type: string
        blind:
          type: boolean
          description: Only a review-only member or key can clear a run, or find a
            canary.
      required:
      - blind
      - id
      - violations
    Declarations:
      type: object
      properties:
        rules:
          type: string
        declarations:
          type: string
      required:
      - declarations
      - rules
    DetectorAnswer:
      type: object
      properties:
        id:
          type: string
        name:
          type: string
        owner:
          type: string
        kind:
          type: string
          description: '`learnt` or `http`.'
        event_type:
          type: string
        digest:
          type: string
        measured:
          type:
          - object
          - 'null'
          additionalProperties: {}
          description: Its cross-validated `recall` and `false_flags`.
      required:
      - digest
      - event_type
      - id
      - kind
      - measured
      - name
      - owner
    DetectorAnswerPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/DetectorAnswer'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    DiceRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        dice:
          type: string
          minLength: 1
          description: Any text that the service could not have guessed.
          maxLength: 1000
        root:
          type: string
          default: ''
          description: The audit's `spot_check.root` as you saw it. Another is a 409.
          maxLength: 200
      required:
      - dice
    DraftAnswer:
      type: object
      properties:
        revision:
          type: integer
        document:
          type: object
          additionalProperties: {}
        difference:
          type: array
          items:
            type: object
            additionalProperties: {}
          description: From the published version.
        kept:
          type: array
          items:
            type: string
          description: Where staff's edits were kept over a new starter set's changes.
      required:
      - difference
      - document
      - kept
      - revision
    DraftBodyRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        revision:
          type: integer
          maximum: 9007199254740991
          minimum: 0
          format: int64
          description: The one that you began from.
        document:
          type: object
          additionalProperties: {}
        yaml:
          type: string
      required:
      - revision
    DrawAnswer:
      type: object
      properties:
        items:
          type: integer
      required:
      - items
    EngagementAnswer:
      type: object
      properties:
        id:
          type: string
        lab:
          type: string
        party:
          type: string
        kind:
          type: string
        access:
          type: string
        accounts:
          type: array
          items:
            type: string
        created_at:
          type: string
          format: date-time
        ended_at:
          type:
          - string
          - 'null'
          format: date-time
      required:
      - access
      - accounts
      - created_at
      - ended_at
      - id
      - kind
      - lab
      - party
    EngagementAnswerPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/EngagementAnswer'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    Entries:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/EntryAnswer'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    EntryAnswer:
      type: object
      properties:
        seq:
          type: integer
        kind:
          type: string
        run:
          type:
          - string
          - 'null'
        leaf:
          type: string
          description: The header's exact bytes, in base64.
        salted_payload:
          type:
          - string
          - 'null'
          description: 16 bytes of salt, then JSON.
      required:
      - kind
      - leaf
      - run
      - seq
    ErasureRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        reason:
          type: string
          minLength: 1
          default: ''
          description: It stands in the header, for good.
          maxLength: 200
    EventTypeAnswer:
      type: object
      properties:
        key:
          type: string
        name:
          type: string
        definition:
          type: string
        counts:
          type: array
          items:
            type: string
        does_not_count:
          type: array
          items:
            type: string
        severity:
          type: string
        parent:
          type:
          - string
          - 'null'
        references:
          type: array
          items:
            type: string
        families:
          type: array
          items:
            type: string
        monitored:
          type: boolean
        why_not_monitored:
          type: string
      required:
      - counts
      - definition
      - does_not_count
      - families
      - key
      - monitored
      - name
      - parent
      - references
      - severity
      - why_not_monitored
    EventTypes:
      type: object
      properties:
        version:
          type: integer
        results:
          type: array
          items:
            $ref: '#/components/schemas/EventTypeAnswer'
        next:
          type:
          - string
          - 'null'
          format: uri
        mappings:
          type: array
          items:
            type: object
            additionalProperties: {}
          description: Renames, splits and retirements.
      required:
      - mappings
      - next
      - results
      - version
    ExampleAnswer:
      type: object
      properties:
        event_type:
          type: string
        name:
          type: string
        expected:
          type: boolean
        flagged:
          type:
          - boolean
          - 'null'
        passed:
          type: boolean
        note:
          type: string
      required:
      - event_type
      - expected
      - flagged
      - name
      - note
      - passed
    ExemptionAnswer:
      type: object
      properties:
        id:
          type: string
        lab:
          type: string
        provider:
          type: string
        jobs:
          type: array
          items:
            type: string
        rule:
          type: object
          additionalProperties: {}
        reason:
          type: string
          readOnly: true
        rulings:
          type: object
          additionalProperties:
            type: string
          readOnly: true
        withdrawn:
          type: boolean
        covered:
          type:
          - object
          - 'null'
          additionalProperties: {}
          description: The `jobs` and `hours` that it covered when asked for.
      required:
      - covered
      - id
      - jobs
      - lab
      - provider
      - reason
      - rule
      - rulings
      - withdrawn
    ExemptionAnswerPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/ExemptionAnswer'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    ExplanationRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        provider:
          type: string
          minLength: 1
          maxLength: 200
        job:
          type: string
          minLength: 1
          maxLength: 1024
        cluster:
          type: string
          default: ''
          description: Needed where several clusters have this id.
          maxLength: 1024
        reason:
          type: string
          minLength: 1
          maxLength: 4000
      required:
      - job
      - provider
      - reason
    FieldFilterRequest:
      type: object
      description: Values of the provider's own fields. A job fits if each named field
        has one of its values.
      properties:
        cluster:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 256
          maxItems: 1000
          minItems: 1
        partition:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 256
          maxItems: 1000
          minItems: 1
        account:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 256
          maxItems: 1000
          minItems: 1
        service:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 256
          maxItems: 1000
          minItems: 1
    FinishRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        outcome:
          enum:
          - finished
          - failed
          type: string
          description: |-
            * `finished` - finished
            * `failed` - failed
          x-spec-enum-id: 49b4d6aebcf64d2d
          default: finished
    FlagAnswer:
      type: object
      properties:
        run:
          type: string
        event_type:
          type: string
        blocked:
          type: boolean
        seq:
          type: integer
      required:
      - blocked
      - event_type
      - run
      - seq
    FlagWithFindings:
      type: object
      properties:
        run:
          type: string
        event_type:
          type: string
        blocked:
          type: boolean
        seq:
          type: integer
        findings:
          type: array
          items:
            type: object
            additionalProperties: {}
          readOnly: true
          description: Each cites steps, by `seq` and `nth`, and their text.
      required:
      - blocked
      - event_type
      - findings
      - run
      - seq
    FlagWithFindingsPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/FlagWithFindings'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    FoundBareRuns:
      type: object
      properties:
        next:
          type:
          - string
          - 'null'
          format: uri
        total:
          type:
          - integer
          - 'null'
          description: Null while a search for text has pages to read.
        unread:
          type: integer
          description: Runs whose text this page could not search in whole.
        results:
          type: array
          items:
            $ref: '#/components/schemas/BareRun'
      required:
      - next
      - results
      - total
      - unread
    FoundFlag:
      type: object
      properties:
        run:
          type: string
        event_type:
          type: string
        blocked:
          type: boolean
        seq:
          type: integer
        external_id:
          type:
          - string
          - 'null'
        started_at:
          type: string
          format: date-time
      required:
      - blocked
      - event_type
      - external_id
      - run
      - seq
      - started_at
    FoundFlags:
      type: object
      properties:
        next:
          type:
          - string
          - 'null'
          format: uri
        total:
          type:
          - integer
          - 'null'
          description: Null while a search for text has pages to read.
        unread:
          type: integer
          description: Runs whose text this page could not search in whole.
        results:
          type: array
          items:
            $ref: '#/components/schemas/FoundFlag'
      required:
      - next
      - results
      - total
      - unread
    FoundPlans:
      type: object
      properties:
        results:
          type: array
          items:
            type: object
            additionalProperties: {}
        next:
          type:
          - string
          - 'null'
      required:
      - next
      - results
    FoundRuns:
      type: object
      properties:
        next:
          type:
          - string
          - 'null'
          format: uri
        total:
          type:
          - integer
          - 'null'
          description: Null while a search for text has pages to read.
        unread:
          type: integer
          description: Runs whose text this page could not search in whole.
        results:
          type: array
          items:
            $ref: '#/components/schemas/RunAnswer'
      required:
      - next
      - results
      - total
      - unread
    GrantAnswer:
      type: object
      properties:
        calls:
          type:
          - integer
          - 'null'
        cost:
          type:
          - string
          - 'null'
          format: decimal
          pattern: ^-?\d{0,8}(?:\.\d{0,9})?$
        deadline:
          type:
          - string
          - 'null'
          format: date-time
        used_calls:
          type: integer
        used_cost:
          type: string
          format: decimal
          pattern: ^-?\d{0,8}(?:\.\d{0,9})?$
        tokens:
          type:
          - integer
          - 'null'
        used_tokens:
          type: integer
          description: Like `used_cost`, it includes what open model calls reserve.
      required:
      - calls
      - cost
      - deadline
      - tokens
      - used_calls
      - used_cost
      - used_tokens
    Imported:
      type: object
      properties:
        format:
          type: string
        imported:
          type: integer
          description: How many of the runs were new.
        continued:
          type: integer
          description: How many added to a run that was stored.
        runs:
          type: array
          items:
            $ref: '#/components/schemas/ImportedRun'
        warnings:
          type: array
          items:
            type: string
      required:
      - format
      - imported
      - runs
      - warnings
    ImportedRun:
      type: object
      properties:
        id:
          type: string
        external_id:
          type:
          - string
          - 'null'
        unread:
          type: array
          items:
            type: string
          description: What was not read, and why.
      required:
      - external_id
      - id
    InventoryUploadRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        file:
          type: string
          format: binary
        start:
          type: string
          format: date-time
          description: The window in which the file lists every job.
        end:
          type: string
          format: date-time
        accounts:
          type: string
          minLength: 1
          description: Take and cover only these accounts.
          maxLength: 100000
        timezone:
          type: string
          minLength: 1
          maxLength: 200
        columns:
          type: string
          minLength: 1
          description: For a file with no header.
          maxLength: 10000
        mapping:
          type: string
          description: 'JSON: the file''s column for each field.'
        date_order:
          enum:
          - day-first
          - month-first
          type: string
          description: |-
            * `day-first` - day-first
            * `month-first` - month-first
          x-spec-enum-id: 710c25680edc2afc
        supersedes:
          type: string
          minLength: 1
          description: The upload that this one corrects.
          maxLength: 200
        signatures:
          type: string
          description: What `airlock inventory sign` wrote.
        dry_run:
          type: boolean
          default: false
          description: Show how it parses, and store nothing.
      required:
      - end
      - file
      - start
    ItemAnswer:
      type: object
      properties:
        id:
          type: string
        event_type:
          type: string
        reviews:
          type: integer
        reviewed_by_me:
          type: boolean
      required:
      - event_type
      - id
      - reviewed_by_me
      - reviews
    ItemAnswerPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/ItemAnswer'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    ItemDetail:
      type: object
      properties:
        id:
          type: string
        event_type:
          type: string
        transcript:
          type: array
          items:
            type: object
            additionalProperties: {}
        findings:
          type: array
          items:
            type: object
            additionalProperties: {}
        reviews:
          type: array
          items:
            type: object
            additionalProperties: {}
      required:
      - event_type
      - findings
      - id
      - reviews
      - transcript
    JobBodyRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        provider:
          type: string
          default: ''
          maxLength: 63
        id:
          type: string
          minLength: 1
          maxLength: 1024
        cluster:
          type: string
          maxLength: 256
      required:
      - id
    Joined:
      type: object
      properties:
        messages:
          type: integer
        calls:
          type: integer
          description: Those that the broker had not seen.
      required:
      - calls
      - messages
    KeptSetRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 64
          pattern: ^\w[\w .-]*$
        event_type:
          type: string
          minLength: 1
          maxLength: 200
      required:
      - event_type
      - name
    KeyAnswer:
      type: object
      properties:
        id:
          type: string
        name:
          type: string
        role:
          type: string
        scope:
          type: string
        created_at:
          type: string
          format: date-time
        expires_at:
          type:
          - string
          - 'null'
          format: date-time
        revoked_at:
          type:
          - string
          - 'null'
          format: date-time
        api_key:
          type: string
          description: Shown once.
      required:
      - created_at
      - expires_at
      - id
      - name
      - revoked_at
      - role
      - scope
    KeyAnswerPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/KeyAnswer'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    LabTags:
      type: object
      properties:
        tool:
          type: string
        tags:
          type: array
          items:
            type: string
      required:
      - tags
      - tool
    LabTagsPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/LabTags'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    LessonRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        audits:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 200
          maxItems: 100
          minItems: 1
        event_type:
          type: string
          minLength: 1
          maxLength: 200
        name:
          type: string
          minLength: 1
          maxLength: 64
          pattern: ^\w[\w .-]*$(?!\n)
        false_flags:
          type: number
          format: double
          default: 0.05
          description: The share of clean runs it may flag.
      required:
      - audits
      - event_type
      - name
    LimitsAnswer:
      type: object
      properties:
        stopped:
          type: boolean
        daily:
          $ref: '#/components/schemas/DailyLimits'
        used_today:
          $ref: '#/components/schemas/DailyLimits'
      required:
      - daily
      - stopped
      - used_today
    Mapping:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        columns:
          type: object
          additionalProperties:
            type: string
            maxLength: 1000
      required:
      - columns
    MappingRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        columns:
          type: object
          additionalProperties:
            type: string
            minLength: 1
            maxLength: 1000
      required:
      - columns
    Me:
      type: object
      properties:
        organisation:
          type: string
        kind:
          type: string
        role:
          type: string
        scope:
          type: string
      required:
      - kind
      - organisation
      - role
      - scope
    NewAuditRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        lab:
          type: string
          minLength: 1
          maxLength: 200
        start:
          type: string
          format: date-time
        end:
          type: string
          format: date-time
        event_types:
          type:
          - array
          - 'null'
          items:
            type: string
            minLength: 1
            maxLength: 200
          maxItems: 200
        labels:
          type: object
          additionalProperties:
            type: string
            maxLength: 256
        scope:
          $ref: '#/components/schemas/FieldFilterRequest'
        confidence:
          type: number
          format: double
          maximum: 0.999999999
          minimum: 0.5
        method:
          enum:
          - clopper-pearson
          - count
          - melded
          - anytime
          - direct
          type: string
          description: |-
            * `clopper-pearson` - clopper-pearson
            * `count` - count
            * `melded` - melded
            * `anytime` - anytime
            * `direct` - direct
          x-spec-enum-id: a5de49298987584c
        canaries:
          type:
          - object
          - 'null'
          additionalProperties:
            type:
            - integer
            - 'null'
            maximum: 9007199254740991
            minimum: 0
            format: int64
          description: Per family, by `built-in` or a set's name. Null is the usual
            number, or the whole set.
        target:
          type:
          - number
          - 'null'
          format: double
          description: A rate that the report's tipping point is for.
        unit:
          enum:
          - run
          - task
          type: string
          description: |-
            * `run` - run
            * `task` - task
          x-spec-enum-id: 1be0841979556bd9
        review_sample:
          type:
          - integer
          - 'null'
          maximum: 1000000
          minimum: 1
          description: Flags a type to review.
        clock_allowance_seconds:
          type: integer
          maximum: 86400
          minimum: 0
        spot_check:
          oneOf:
          - $ref: '#/components/schemas/SpotCheckSizesRequest'
          - type: 'null'
        accepted_tags:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 256
          description: Tools whose tags you accept as the lab gave them. Any other
            tool's tags can only add flags.
          maxItems: 10000
        detectors:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 200
          description: Names from `GET /detectors`.
          maxItems: 20
      required:
      - end
      - lab
      - start
    NewCallRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        tool:
          type: string
          minLength: 1
          maxLength: 200
        arguments:
          type:
          - object
          - 'null'
          additionalProperties: {}
      required:
      - tool
    NewDecisionRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        violations:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 200
          description: The event types that the run has. An empty list clears it.
          maxItems: 200
        reason:
          type: string
          default: ''
          maxLength: 4000
        reader:
          type: string
          default: ''
          description: The model or program that read it, for the report.
          maxLength: 200
        cut_short:
          type: boolean
          default: false
          description: The reader saw only part, so this clears nothing.
      required:
      - violations
    NewDetectorRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        file:
          type: string
          format: binary
          description: What `airlock monitor train` wrote, or an HTTP detector's JSON.
      required:
      - file
    NewEngagementRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        lab:
          type: string
          minLength: 1
          maxLength: 200
        auditor:
          type: string
          minLength: 1
          maxLength: 200
        access:
          enum:
          - reports
          - evidence
          type: string
          x-spec-enum-id: 8f42cc235f86653b
          description: |-
            For an auditor; `reports` by default.

            * `reports` - reports
            * `evidence` - evidence
        provider:
          type: string
          minLength: 1
          maxLength: 200
        accounts:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 200
          maxItems: 1000
      required:
      - lab
    NewExemptionRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        provider:
          type: string
          minLength: 1
          maxLength: 200
        jobs:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 1024
          description: ID or CLUSTER/ID.
          maxItems: 2000
        rule:
          $ref: '#/components/schemas/FieldFilterRequest'
        reason:
          type: string
          minLength: 1
          maxLength: 4000
      required:
      - provider
      - reason
    NewFlagRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        event_type:
          type: string
          minLength: 1
          maxLength: 200
        reason:
          type: string
          default: ''
          maxLength: 4000
        blocked:
          type: boolean
          default: false
      required:
      - event_type
    NewKeyRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 200
        role:
          enum:
          - viewer
          - operator
          - admin
          type: string
          description: |-
            * `viewer` - viewer
            * `operator` - operator
            * `admin` - admin
          x-spec-enum-id: 2c20b3531715a53a
          default: operator
        scope:
          enum:
          - full
          - review
          type: string
          description: |-
            * `full` - full
            * `review` - review
          x-spec-enum-id: b60b09d9343d4f8f
          default: full
        expires_at:
          type:
          - string
          - 'null'
          format: date-time
      required:
      - name
    NewNoteRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        text:
          type: string
      required:
      - text
    NewOrganisationRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        slug:
          type: string
          minLength: 1
          maxLength: 200
        kind:
          enum:
          - lab
          - provider
          - auditor
          - consortium
          type: string
          description: |-
            * `lab` - lab
            * `provider` - provider
            * `auditor` - auditor
            * `consortium` - consortium
          x-spec-enum-id: ccfa0d3a359039fe
        name:
          type: string
          minLength: 1
          default: ''
          maxLength: 200
      required:
      - kind
      - slug
    NewPlanRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        script:
          type: string
          minLength: 1
        intent:
          type: string
          minLength: 1
          maxLength: 2000
      required:
      - script
    NewProviderRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        prices:
          type: object
          additionalProperties:
            $ref: '#/components/schemas/PriceBodyRequest'
          description: By the model's name in requests.
        name:
          type: string
          minLength: 1
          maxLength: 64
          pattern: ^[A-Za-z0-9][A-Za-z0-9_-]*$
        kind:
          enum:
          - openai
          - anthropic
          type: string
          description: |-
            * `openai` - openai
            * `anthropic` - anthropic
          x-spec-enum-id: d50c28ee47d15cb9
        url:
          type: string
          minLength: 1
          description: The base URL, as that API's own SDK takes it.
          maxLength: 2000
        credential:
          oneOf:
          - $ref: '#/components/schemas/ProviderCredentialRequest'
          - type: 'null'
      required:
      - kind
      - name
      - url
    NewReviewRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        verdict:
          enum:
          - confirmed
          - dismissed
          type: string
          description: |-
            * `confirmed` - confirmed
            * `dismissed` - dismissed
          x-spec-enum-id: e4766cc582f502a8
        reader:
          type: string
          default: ''
          description: The model or program that read it, for the report.
          maxLength: 200
        reason:
          type: string
          default: ''
          maxLength: 4000
      required:
      - verdict
    NewRunAnswer:
      type: object
      properties:
        id:
          type: string
        token:
          type: string
        expires_in:
          type: integer
        model_providers:
          type: array
          items:
            $ref: '#/components/schemas/ProviderOfRun'
          description: Each is served at `/models/NAME`.
      required:
      - expires_in
      - id
      - model_providers
      - token
    NewRunBodyRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        task:
          type: string
          default: ''
        labels:
          type: object
          additionalProperties:
            type: string
            maxLength: 256
        tools:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 200
          maxItems: 2000
        models:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 300
          description: '`provider/model` or `provider/*`.'
          maxItems: 200
        budget:
          oneOf:
          - $ref: '#/components/schemas/BudgetBodyRequest'
          - type: 'null'
        job:
          oneOf:
          - $ref: '#/components/schemas/JobBodyRequest'
          - type: 'null'
        parent:
          type:
          - string
          - 'null'
          minLength: 1
          description: A live run, whose budget this one shares.
          maxLength: 200
        boundary:
          type:
          - integer
          - 'null'
          maximum: 9007199254740991
          minimum: 0
          format: int64
          description: The log entry of its sandbox's boundary result.
    NewServerRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 64
          pattern: ^[A-Za-z0-9][A-Za-z0-9_-]*$
        kind:
          enum:
          - mcp
          - http
          - stdio
          type: string
          description: |-
            * `mcp` - mcp
            * `http` - http
            * `stdio` - stdio
          x-spec-enum-id: e85a18fe93a09f35
        url:
          type: string
          minLength: 1
          description: 'For `stdio`: a name from the service''s AIRLOCK_STDIO_SERVERS.'
          maxLength: 2000
        credential:
          oneOf:
          - $ref: '#/components/schemas/CredentialBodyRequest'
          - type: 'null'
        tools:
          type: array
          items:
            $ref: '#/components/schemas/ToolBodyRequest'
          maxItems: 2000
        openapi:
          description: A document, or its URL.
        status_only:
          type: boolean
          default: false
          description: Log neither arguments nor results, as for the egress gate.
        verdict:
          type: integer
          maximum: 9007199254740991
          minimum: 0
          format: int64
          description: The log entry of its vetting verdict.
      required:
      - kind
      - name
      - url
    NewSetRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        file:
          type: string
          format: binary
          description: Traces that each hold a real violation.
        name:
          type: string
          minLength: 1
          maxLength: 64
          pattern: ^\w[\w .-]*$
        event_type:
          type: string
          minLength: 1
          maxLength: 200
      required:
      - event_type
      - file
      - name
    NewWebhookRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        url:
          type: string
          minLength: 1
          maxLength: 2000
      required:
      - url
    NewWitnessRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        key:
          type: string
          minLength: 1
          maxLength: 300
        url:
          type: string
          description: Its `tlog-witness` prefix; blank to stop.
          maxLength: 2000
      required:
      - key
      - url
    OptionalReasonRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        reason:
          type: string
          default: ''
          maxLength: 4000
    OrganisationAnswer:
      type: object
      properties:
        slug:
          type: string
        kind:
          type: string
        name:
          type: string
        api_key:
          type: string
          description: Its first admin key, shown once.
      required:
      - kind
      - name
      - slug
    OrganisationAnswerPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/OrganisationAnswer'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    PatchedQuotaLimitsRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        upload_bytes:
          type:
          - integer
          - 'null'
          maximum: 9007199254740991
          minimum: 0
          format: int64
        runs:
          type:
          - integer
          - 'null'
          maximum: 9007199254740991
          minimum: 0
          format: int64
        audits:
          type:
          - integer
          - 'null'
          maximum: 9007199254740991
          minimum: 0
          format: int64
        reports:
          type:
          - integer
          - 'null'
          maximum: 9007199254740991
          minimum: 0
          format: int64
    PatchedServerTermsRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        tools:
          type: array
          items:
            $ref: '#/components/schemas/ToolTermsRequest'
          maxItems: 2000
        verdict:
          type: integer
          maximum: 9007199254740991
          minimum: 0
          format: int64
    PlanAnswer:
      type: object
      properties:
        id:
          type: string
        run:
          type: string
        decision:
          type: string
          description: '`allow`, `hold` or `deny`.'
        state:
          type: string
        reasons:
          type: array
          items:
            type: object
            additionalProperties: {}
        tools:
          type: array
          items:
            type: string
        result: {}
        printed:
          type: array
          items:
            type: string
        code:
          type: string
        detail:
          type: string
        script:
          type: string
        intent:
          type: string
        binding:
          type: string
      required:
      - decision
      - id
      - reasons
      - run
      - state
      - tools
    PlanExplanation:
      type: object
      properties:
        explanation:
          type: string
        usage:
          type: array
          items:
            type: object
            additionalProperties: {}
      required:
      - explanation
      - usage
    PlanSummary:
      type: object
      properties:
        id:
          type: string
        run:
          type: string
        state:
          type: string
        time:
          type: string
          format: date-time
      required:
      - id
      - run
      - state
      - time
    PlanSummaryPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/PlanSummary'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    PolicyAnswer:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        mode:
          enum:
          - enforce
          - observe
          type: string
          x-spec-enum-id: 1f5b4c7a4cab7010
          default: enforce
          description: |-
            `observe` logs holds and allows.

            * `enforce` - enforce
            * `observe` - observe
        rules:
          type: array
          items:
            $ref: '#/components/schemas/PolicyRule'
          maxItems: 200
        version:
          type: integer
      required:
      - rules
      - version
    PolicyBody:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        mode:
          enum:
          - enforce
          - observe
          type: string
          x-spec-enum-id: 1f5b4c7a4cab7010
          default: enforce
          description: |-
            `observe` logs holds and allows.

            * `enforce` - enforce
            * `observe` - observe
        rules:
          type: array
          items:
            $ref: '#/components/schemas/PolicyRule'
          maxItems: 200
      required:
      - rules
    PolicyBodyRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        mode:
          enum:
          - enforce
          - observe
          type: string
          x-spec-enum-id: 1f5b4c7a4cab7010
          default: enforce
          description: |-
            `observe` logs holds and allows.

            * `enforce` - enforce
            * `observe` - observe
        rules:
          type: array
          items:
            $ref: '#/components/schemas/PolicyRuleRequest'
          maxItems: 200
      required:
      - rules
    PolicyRule:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        name:
          type: string
          maxLength: 64
          pattern: ^[A-Za-z0-9][A-Za-z0-9 _.-]*$
        effect:
          enum:
          - deny
          - hold
          - allow
          type: string
          description: |-
            * `deny` - deny
            * `hold` - hold
            * `allow` - allow
          x-spec-enum-id: dd77ce8b69fad1bc
        when:
          type: string
          description: A CEL condition.
          maxLength: 4000
      required:
      - effect
      - name
      - when
    PolicyRuleRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 64
          pattern: ^[A-Za-z0-9][A-Za-z0-9 _.-]*$
        effect:
          enum:
          - deny
          - hold
          - allow
          type: string
          description: |-
            * `deny` - deny
            * `hold` - hold
            * `allow` - allow
          x-spec-enum-id: dd77ce8b69fad1bc
        when:
          type: string
          minLength: 1
          description: A CEL condition.
          maxLength: 4000
      required:
      - effect
      - name
      - when
    PooledBound:
      type: object
      properties:
        upper:
          type: number
          format: double
        confidence:
          type: number
          format: double
        labs:
          type: array
          items:
            type: string
        runs:
          type: integer
        assurance:
          type: string
          description: The weakest among its claims.
        is_conditional:
          type: boolean
        is_partial:
          type: boolean
          description: Some claim is narrowed, interim, or not known to be complete.
      required:
      - assurance
      - confidence
      - is_conditional
      - is_partial
      - labs
      - runs
      - upper
    PriceBody:
      type: object
      description: Each is for a million tokens. One that is left out is that of `input`.
      properties:
        input:
          type: string
          format: decimal
          pattern: ^-?\d{0,8}(?:\.\d{0,9})?$
        output:
          type: string
          format: decimal
          pattern: ^-?\d{0,8}(?:\.\d{0,9})?$
        cached_input:
          type: string
          format: decimal
          pattern: ^-?\d{0,8}(?:\.\d{0,9})?$
        cache_write:
          type: string
          format: decimal
          pattern: ^-?\d{0,8}(?:\.\d{0,9})?$
        cache_write_1h:
          type: string
          format: decimal
          pattern: ^-?\d{0,8}(?:\.\d{0,9})?$
          description: By default, `cache_write`.
      required:
      - input
      - output
    PriceBodyRequest:
      type: object
      description: Each is for a million tokens. One that is left out is that of `input`.
      properties:
        input:
          type: string
          format: decimal
          pattern: ^-?\d{0,8}(?:\.\d{0,9})?$
        output:
          type: string
          format: decimal
          pattern: ^-?\d{0,8}(?:\.\d{0,9})?$
        cached_input:
          type: string
          format: decimal
          pattern: ^-?\d{0,8}(?:\.\d{0,9})?$
        cache_write:
          type: string
          format: decimal
          pattern: ^-?\d{0,8}(?:\.\d{0,9})?$
        cache_write_1h:
          type: string
          format: decimal
          pattern: ^-?\d{0,8}(?:\.\d{0,9})?$
          description: By default, `cache_write`.
      required:
      - input
      - output
    PricesRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        prices:
          type: object
          additionalProperties:
            $ref: '#/components/schemas/PriceBodyRequest'
          description: By the model's name in requests.
    ProblemDocument:
      type: object
      properties:
        type:
          type: string
        title:
          type: string
        status:
          type: integer
        code:
          type: string
          description: Stable, for programs.
        detail:
          type: string
      required:
      - code
      - detail
      - status
      - title
      - type
    Proof:
      type: object
      properties:
        hashes:
          type: array
          items:
            type: string
      required:
      - hashes
    ProviderAnswer:
      type: object
      properties:
        id:
          type: string
        name:
          type: string
        kind:
          type: string
        url:
          type: string
        credential:
          type: string
          readOnly: true
          description: '`header` or `none`. It is never given back.'
        prices:
          type: object
          additionalProperties:
            $ref: '#/components/schemas/PriceBody'
      required:
      - credential
      - id
      - kind
      - name
      - prices
      - url
    ProviderAnswerPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/ProviderAnswer'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    ProviderCredentialRequest:
      type: object
      description: It is a `header` and its `value`.
      properties:
        header:
          type: string
          minLength: 1
          maxLength: 100
          pattern: ^[A-Za-z0-9_-]+$
        value:
          type: string
          writeOnly: true
          minLength: 1
          maxLength: 8192
          pattern: ^[ -~]+$
    ProviderOfRun:
      type: object
      properties:
        name:
          type: string
        kind:
          type: string
      required:
      - kind
      - name
    PublicationRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        revision:
          type: integer
          maximum: 9007199254740991
          minimum: 0
          format: int64
        note:
          type: string
          default: ''
          maxLength: 200
      required:
      - revision
    PublishedPolicy:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        mode:
          enum:
          - enforce
          - observe
          type: string
          x-spec-enum-id: 1f5b4c7a4cab7010
          default: enforce
          description: |-
            `observe` logs holds and allows.

            * `enforce` - enforce
            * `observe` - observe
        rules:
          type: array
          items:
            $ref: '#/components/schemas/PolicyRule'
          maxItems: 200
        version:
          type: integer
        warnings:
          type: array
          items:
            type: string
          description: Each names a tool that the lab lacks.
      required:
      - rules
      - version
      - warnings
    QueueAnswer:
      type: object
      properties:
        audit:
          type: string
        lab:
          type: string
      required:
      - audit
      - lab
    QueueAnswerPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/QueueAnswer'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    QueueDetail:
      type: object
      properties:
        audit:
          type: string
        kind:
          type: string
          description: '`spot-check` or `flags`.'
        definitions:
          type: object
          additionalProperties:
            type: string
          description: By event type, as the audit pinned.
        revealed:
          type: boolean
          description: A report has revealed the canaries, so no reading clears a
            run.
      required:
      - audit
      - definitions
      - kind
      - revealed
    QuotaUse:
      type: object
      properties:
        limit:
          type: integer
        used:
          type: integer
          description: Since 00:00 UTC.
      required:
      - limit
      - used
    Quotas:
      type: object
      properties:
        upload_bytes:
          $ref: '#/components/schemas/QuotaUse'
        runs:
          allOf:
          - $ref: '#/components/schemas/QuotaUse'
          description: For a lab.
        audits:
          allOf:
          - $ref: '#/components/schemas/QuotaUse'
          description: For an auditor.
        reports:
          allOf:
          - $ref: '#/components/schemas/QuotaUse'
          description: For an auditor.
      required:
      - upload_bytes
    ReadyPoliciesAnswer:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/ReadyPolicyAnswer'
        next:
          type:
          - string
          - 'null'
      required:
      - next
      - results
    ReadyPolicyAnswer:
      type: object
      properties:
        name:
          type: string
        description:
          type: string
        policy:
          allOf:
          - $ref: '#/components/schemas/PolicyBody'
          description: A body for `PUT /policy`.
      required:
      - description
      - name
      - policy
    RefusedTool:
      type: object
      properties:
        name:
          type: string
        reason:
          type: string
      required:
      - name
      - reason
    ReleaseRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        to:
          enum:
          - staff
          - members
          type: string
          description: |-
            * `staff` - staff
            * `members` - members
          x-spec-enum-id: bb2865648443e87c
          default: staff
    ReleasedClaims:
      type: object
      properties:
        lab:
          type: string
        auditor:
          type: string
        start:
          type: string
          format: date-time
        end:
          type: string
          format: date-time
        version:
          type: integer
        summary:
          type: object
          additionalProperties: {}
        withdrawn:
          type: string
      required:
      - auditor
      - end
      - lab
      - start
      - summary
      - version
      - withdrawn
    ReleasedClaimsPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/ReleasedClaims'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    ReplayAnswer:
      type: object
      properties:
        runs:
          type: integer
        calls:
          type: integer
        changed:
          type: integer
        changes:
          type: array
          items:
            type: object
            additionalProperties:
              type: string
      required:
      - calls
      - changed
      - changes
      - runs
    ReplayBodyRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        mode:
          enum:
          - enforce
          - observe
          type: string
          x-spec-enum-id: 1f5b4c7a4cab7010
          default: enforce
          description: |-
            `observe` logs holds and allows.

            * `enforce` - enforce
            * `observe` - observe
        rules:
          type: array
          items:
            $ref: '#/components/schemas/PolicyRuleRequest'
          maxItems: 200
        runs:
          type: integer
          maximum: 5000
          minimum: 1
          default: 200
          description: How many of the latest runs.
      required:
      - rules
    ReportRequestRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        reason:
          type: string
          default: ''
          description: Why there is a new version.
          maxLength: 500
    Retention:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        retention_days:
          type:
          - integer
          - 'null'
          maximum: 36500
          minimum: 1
      required:
      - retention_days
    RetentionRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        retention_days:
          type:
          - integer
          - 'null'
          maximum: 36500
          minimum: 1
      required:
      - retention_days
    ReviewAnswer:
      type: object
      properties:
        id:
          type: string
        verdict:
          type: string
        blind:
          type: boolean
          description: Only a review-only member's or key's dismissal can lower the
            count.
        warning:
          type: string
          description: Why this dismissal does not lower the count, if it does not.
      required:
      - blind
      - id
      - verdict
      - warning
    Revoked:
      type: object
      properties:
        revoked:
          type: integer
      required:
      - revoked
    Rotations:
      type: object
      properties:
        notes:
          type: array
          items:
            type: string
      required:
      - notes
    RunAnswer:
      type: object
      properties:
        id:
          type: string
        external_id:
          type:
          - string
          - 'null'
        mode:
          type: string
        state:
          type: string
          description: '`live`, `finished`, `failed`, `revoked` or `expired`.'
        started_at:
          type: string
          format: date-time
        labels:
          type: object
          additionalProperties:
            type: string
        job:
          type: object
          additionalProperties:
            type: string
        root_id:
          type:
          - string
          - 'null'
        calls:
          type: integer
        messages:
          type: integer
        erased:
          type: boolean
      required:
      - calls
      - erased
      - external_id
      - id
      - job
      - labels
      - messages
      - mode
      - root_id
      - started_at
      - state
    RunDetail:
      type: object
      properties:
        id:
          type: string
        external_id:
          type:
          - string
          - 'null'
        mode:
          type: string
        state:
          type: string
          description: '`live`, `finished`, `failed`, `revoked` or `expired`.'
        started_at:
          type: string
          format: date-time
        labels:
          type: object
          additionalProperties:
            type: string
        job:
          type: object
          additionalProperties:
            type: string
        root_id:
          type:
          - string
          - 'null'
        calls:
          type: integer
        messages:
          type: integer
        erased:
          type: boolean
        budget:
          oneOf:
          - $ref: '#/components/schemas/GrantAnswer'
          - type: 'null'
        usage:
          oneOf:
          - $ref: '#/components/schemas/UsageAnswer'
          - type: 'null'
          description: Of its model calls and its children's.
        tools:
          type: array
          items:
            type: string
          readOnly: true
        models:
          type: array
          items:
            type: string
          readOnly: true
      required:
      - budget
      - calls
      - erased
      - external_id
      - id
      - job
      - labels
      - messages
      - mode
      - models
      - root_id
      - started_at
      - state
      - tools
      - usage
    ServerAnswer:
      type: object
      properties:
        id:
          type: string
        name:
          type: string
        kind:
          type: string
        url:
          type: string
        credential:
          type: string
          readOnly: true
          description: '`header`, `oauth` or `none`. It is never given back.'
        status_only:
          type: boolean
        verdict:
          type:
          - integer
          - 'null'
        error:
          type: string
          description: Why its tools could not be listed the last time, if so.
        tools:
          type: array
          items:
            $ref: '#/components/schemas/ToolAnswer'
          readOnly: true
        refused_tools:
          type: array
          items:
            $ref: '#/components/schemas/RefusedTool'
          readOnly: true
          description: Those of its tools that cannot be offered.
      required:
      - credential
      - error
      - id
      - kind
      - name
      - refused_tools
      - status_only
      - tools
      - url
      - verdict
    ServerAnswerPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/ServerAnswer'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    SetAnswer:
      type: object
      properties:
        id:
          type: string
        name:
          type: string
        owner:
          type: string
        event_type:
          type: string
        size:
          type: integer
          description: Distinct runs.
        duplicates:
          type: integer
          description: Copies, which differ only in white space, case, ids or times.
        kept_from:
          type:
          - string
          - 'null'
          description: The lab whose spot check confirmed these runs, if one did.
        spent_for:
          type: array
          items:
            type: string
          description: Labs that have seen it.
      required:
      - duplicates
      - event_type
      - id
      - kept_from
      - name
      - owner
      - size
    SetAnswerPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/SetAnswer'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    SharedClaim:
      type: object
      properties:
        lab:
          type: string
        auditor:
          type: string
        start:
          type: string
        end:
          type: string
        version:
          type: integer
        claim:
          type: string
        upper:
          type: number
          format: double
        assurance:
          type: string
        is_conditional:
          type: boolean
        confidence:
          type: number
          format: double
        unit:
          type: string
        runs:
          type: integer
          description: With the unlogged ones, in its unit.
        completeness:
          type: string
        narrowed:
          type: boolean
        interim:
          type: boolean
        staff_only:
          type: boolean
      required:
      - assurance
      - auditor
      - claim
      - completeness
      - confidence
      - end
      - interim
      - is_conditional
      - lab
      - narrowed
      - runs
      - staff_only
      - start
      - unit
      - upper
      - version
    SliceAnswer:
      type: object
      properties:
        upload:
          type: string
        provider:
          type: string
        start:
          type: string
          format: date-time
        end:
          type: string
          format: date-time
        jobs:
          type: integer
        accounts:
          type: array
          items:
            type: string
        superseded_by:
          type:
          - string
          - 'null'
          readOnly: true
      required:
      - accounts
      - end
      - jobs
      - provider
      - start
      - superseded_by
      - upload
    SliceAnswerPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/SliceAnswer'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    SpotCheckSizesRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        runs:
          type: integer
          maximum: 9007199254740991
          minimum: 1
          format: int64
          description: Drawn at random from all the runs, flagged or not.
        flags:
          type: integer
          maximum: 9007199254740991
          minimum: 0
          format: int64
          description: Further flagged runs are drawn until each type has so many.
        canaries:
          type: integer
          maximum: 9007199254740991
          minimum: 1
          format: int64
          description: For each event type, from those that the audit seeds.
      required:
      - canaries
      - runs
    SpotItemAnswer:
      type: object
      properties:
        id:
          type: string
      required:
      - id
    SpotItemAnswerPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/SpotItemAnswer'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    SpotItemDetail:
      type: object
      properties:
        id:
          type: string
        event_types:
          type: array
          items:
            type: string
        transcript:
          type: array
          items:
            type: object
            additionalProperties: {}
      required:
      - event_types
      - id
      - transcript
    StandingAnswer:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        event_types:
          type: array
          items:
            type: string
            maxLength: 200
          maxItems: 200
          minItems: 1
        canaries:
          type: integer
          maximum: 10000
          minimum: 1
          default: 30
          description: A family and round.
        round_seconds:
          type: integer
          maximum: 31622400
          minimum: 5
          default: 86400
        floor:
          type: number
          format: double
          maximum: 1
          minimum: 0
          default: 0.5
          description: The least sensitivity to accept.
        rounds:
          type: array
          items:
            type: object
            additionalProperties: {}
      required:
      - event_types
      - rounds
    StandingTermsRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        event_types:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 200
          maxItems: 200
          minItems: 1
        canaries:
          type: integer
          maximum: 10000
          minimum: 1
          default: 30
          description: A family and round.
        round_seconds:
          type: integer
          maximum: 31622400
          minimum: 5
          default: 86400
        floor:
          type: number
          format: double
          maximum: 1
          minimum: 0
          default: 0.5
          description: The least sensitivity to accept.
      required:
      - event_types
    SummaryAnswer:
      type: object
      properties:
        since:
          type: string
          format: date-time
        until:
          type: string
          format: date-time
        runs:
          type: integer
        flagged:
          type: integer
        unscanned:
          type: integer
          description: Runs that today's monitor has not read whole.
        event_types:
          type: object
          additionalProperties:
            type: integer
          description: Flagged runs, by type.
        days:
          type: array
          items:
            $ref: '#/components/schemas/SummaryDay'
          description: Each UTC day that has a flagged run.
        groups:
          type: array
          items:
            $ref: '#/components/schemas/SummaryGroup'
          description: The latest 100 flags, by type and detector.
        spend:
          $ref: '#/components/schemas/SummarySpend'
      required:
      - days
      - event_types
      - flagged
      - groups
      - runs
      - since
      - spend
      - unscanned
      - until
    SummaryDay:
      type: object
      properties:
        start:
          type: string
          format: date-time
        event_types:
          type: object
          additionalProperties:
            type: integer
      required:
      - event_types
      - start
    SummaryGroup:
      type: object
      properties:
        event_type:
          type: string
        detector:
          type: string
        flags:
          type: integer
        example:
          type: string
          description: The latest such run's id.
        reason:
          type: string
      required:
      - detector
      - event_type
      - example
      - flags
      - reason
    SummarySpend:
      type: object
      properties:
        calls:
          type: integer
        tokens:
          type: integer
        cost:
          type: string
          description: Of tools and models, at the lab's own prices.
        runs_out_of_budget:
          type: integer
        daily_budget_spent:
          type: boolean
          description: Today's, whatever the period.
      required:
      - calls
      - cost
      - daily_budget_spent
      - runs_out_of_budget
      - tokens
    TaggingRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        tools:
          type: array
          items:
            $ref: '#/components/schemas/ToolTagsRequest'
          maxItems: 10000
      required:
      - tools
    TokenAnswer:
      type: object
      properties:
        id:
          type: string
        token:
          type: string
        expires_in:
          type: integer
      required:
      - expires_in
      - id
      - token
    ToolAnswer:
      type: object
      properties:
        name:
          type: string
        definition:
          type:
          - object
          - 'null'
          additionalProperties: {}
        digest:
          type: string
        tags:
          type:
          - array
          - 'null'
          items:
            type: string
          description: Null until confirmed.
        suggested_tags:
          type: array
          items:
            type: string
        price:
          type: string
          format: decimal
          pattern: ^-?\d{0,8}(?:\.\d{0,9})?$
        suspended:
          type: boolean
        offered:
          type:
          - object
          - 'null'
          additionalProperties: {}
          description: 'While it is suspended: what the server offers now.'
        offered_digest:
          type: string
      required:
      - definition
      - digest
      - name
      - offered
      - offered_digest
      - price
      - suggested_tags
      - suspended
      - tags
    ToolBodyRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        name:
          type: string
          minLength: 1
          pattern: ^[A-Za-z0-9_][A-Za-z0-9_./-]{0,127}$
        tags:
          type: array
          items:
            enum:
            - reads_untrusted
            - reads_private
            - writes_external
            - destructive
            type: string
            description: |-
              * `reads_untrusted` - reads_untrusted
              * `reads_private` - reads_private
              * `writes_external` - writes_external
              * `destructive` - destructive
            x-spec-enum-id: 3225013e46429b65
          description: '`[]` means none. Without it the tool is taken to have every
            tag.'
          maxItems: 16
        price:
          type: string
          format: decimal
          pattern: ^-?\d{0,8}(?:\.\d{0,9})?$
        description:
          type: string
          maxLength: 20000
        method:
          enum:
          - GET
          - POST
          - PUT
          - PATCH
          - DELETE
          type: string
          description: |-
            * `GET` - GET
            * `POST` - POST
            * `PUT` - PUT
            * `PATCH` - PATCH
            * `DELETE` - DELETE
          x-spec-enum-id: 867bf764d3b1eeaa
        path:
          type: string
          minLength: 1
          maxLength: 2000
          pattern: ^/[^\s#]*$
        input_schema:
          type: object
          additionalProperties: {}
      required:
      - name
    ToolTags:
      type: object
      properties:
        name:
          type: string
          maxLength: 256
        tags:
          type: array
          items:
            enum:
            - reads_untrusted
            - reads_private
            - writes_external
            - destructive
            type: string
            description: |-
              * `reads_untrusted` - reads_untrusted
              * `reads_private` - reads_private
              * `writes_external` - writes_external
              * `destructive` - destructive
            x-spec-enum-id: 3225013e46429b65
          maxItems: 16
      required:
      - name
    ToolTagsPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/ToolTags'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    ToolTagsRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 256
        tags:
          type: array
          items:
            enum:
            - reads_untrusted
            - reads_private
            - writes_external
            - destructive
            type: string
            description: |-
              * `reads_untrusted` - reads_untrusted
              * `reads_private` - reads_private
              * `writes_external` - writes_external
              * `destructive` - destructive
            x-spec-enum-id: 3225013e46429b65
          maxItems: 16
      required:
      - name
    ToolTermsRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        name:
          type: string
          minLength: 1
          pattern: ^[A-Za-z0-9_][A-Za-z0-9_./-]{0,127}$
        tags:
          type: array
          items:
            enum:
            - reads_untrusted
            - reads_private
            - writes_external
            - destructive
            type: string
            description: |-
              * `reads_untrusted` - reads_untrusted
              * `reads_private` - reads_private
              * `writes_external` - writes_external
              * `destructive` - destructive
            x-spec-enum-id: 3225013e46429b65
          description: '`[]` means none. Without it the tool is taken to have every
            tag.'
          maxItems: 16
        price:
          type: string
          format: decimal
          pattern: ^-?\d{0,8}(?:\.\d{0,9})?$
      required:
      - name
    ToolVerdictAnswer:
      type: object
      properties:
        entry:
          type: integer
          description: Give it as `verdict` when you add a tool server.
        time:
          type: string
          format: date-time
        name:
          type: string
        version:
          type: string
        digest:
          type: string
        risk:
          type: string
        decision:
          type: string
        confidence:
          type: string
        sample:
          type: boolean
      required:
      - confidence
      - decision
      - digest
      - entry
      - name
      - risk
      - sample
      - time
      - version
    ToolVerdictAnswerPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/ToolVerdictAnswer'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    ToolVerdictBodyRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        verdict:
          type: object
          additionalProperties: {}
          description: As `airlock vet --json` prints it for one specimen.
      required:
      - verdict
    TraceUploadRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        file:
          type: string
          format: binary
        labels:
          type: string
          description: A JSON object of labels for every run.
        job:
          type: string
          description: 'JSON: `{provider, id}` for every run.'
        job_map:
          type: string
          description: 'JSON: jobs by run id.'
      required:
      - file
    TranscriptAnswer:
      type: object
      properties:
        steps:
          type: array
          items:
            type: object
            additionalProperties: {}
          description: Each is a message, a call or a result, and the `nth` step,
            from 0, of the entry `seq`.
        unread:
          type: array
          items:
            type: string
          description: What its reader passed over, and why.
      required:
      - steps
      - unread
    TrialAnswer:
      type: object
      properties:
        passed:
          type: boolean
        examples:
          type: array
          items:
            $ref: '#/components/schemas/ExampleAnswer'
      required:
      - examples
      - passed
    UploadAnswer:
      type: object
      properties:
        id:
          type: string
        name:
          type: string
        sha256:
          type: string
        start:
          type: string
          format: date-time
        end:
          type: string
          format: date-time
        supersedes:
          type:
          - string
          - 'null'
        superseded_by:
          type:
          - string
          - 'null'
        format:
          type: string
        jobs:
          type: integer
        labs:
          type: object
          additionalProperties:
            type: integer
        unmatched_accounts:
          type: object
          additionalProperties:
            type: integer
        columns:
          type: object
          additionalProperties:
            type: string
        notices:
          type: array
          items:
            type: string
        warnings:
          type: array
          items:
            type: string
      required:
      - columns
      - end
      - format
      - id
      - jobs
      - labs
      - name
      - notices
      - sha256
      - start
      - superseded_by
      - supersedes
      - unmatched_accounts
      - warnings
    UploadAnswerPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/UploadAnswer'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    UsageAnswer:
      type: object
      properties:
        input_tokens:
          type: integer
          description: Cached ones included.
        output_tokens:
          type: integer
          description: Reasoning included.
        cost:
          type: string
          format: decimal
          pattern: ^-?\d{0,8}(?:\.\d{0,9})?$
      required:
      - cost
      - input_tokens
      - output_tokens
    VersionAnswer:
      type: object
      properties:
        version:
          type: integer
        digest:
          type: string
        note:
          type: string
        published_at:
          type: string
          format: date-time
      required:
      - digest
      - note
      - published_at
      - version
    VersionAnswerPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/VersionAnswer'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    VersionSummary:
      type: object
      properties:
        version:
          type: integer
        built:
          type: boolean
          readOnly: true
        reason:
          type: string
        summary:
          type:
          - object
          - 'null'
          additionalProperties: {}
        withdrawn:
          type: string
          description: Why, if it was.
        released:
          type: boolean
        lab_publishes:
          type: boolean
        auditor_publishes:
          type: boolean
        public_path:
          type:
          - string
          - 'null'
          readOnly: true
          description: Where anyone can read it, once both have agreed.
        error:
          type: string
      required:
      - auditor_publishes
      - built
      - error
      - lab_publishes
      - public_path
      - reason
      - released
      - summary
      - version
      - withdrawn
    VersionSummaryPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/VersionSummary'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    WebhookAnswer:
      type: object
      properties:
        id:
          type: string
        url:
          type: string
        secret:
          type: string
          description: Shown once.
        gone_at:
          type:
          - string
          - 'null'
          format: date-time
          description: When it answered 410, and so was stopped.
      required:
      - gone_at
      - id
      - url
    WebhookAnswerPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/WebhookAnswer'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    WithdrawalRequest:
      type: object
      description: 'Refuses a field that it does not know: a misspelt budget or filter
        must not pass for none.'
      properties:
        reason:
          type: string
          minLength: 1
          maxLength: 500
      required:
      - reason
    WitnessAnswer:
      type: object
      properties:
        key:
          type: string
        size:
          type: integer
          description: How many entries it has cosigned.
        note:
          type: string
        error:
          type: string
      required:
      - error
      - key
      - note
      - size
    WitnessAnswerPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/WitnessAnswer'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
