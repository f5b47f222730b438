openapi: 3.1.0
info:
  title: vsh serve
  version: "1"
  description: >
    Sandboxed bash shells that keep their files and state. A change is answered only once it is
    stored, and one that fails leaves nothing behind. Routes need the scope mcp:shell unless they say otherwise.
security:
  - token: [mcp:shell]
paths:
  /healthz:
    get:
      operationId: health
      summary: Tell that the process is up
      security: []
      responses:
        "200": {description: It is}
  /readyz:
    get:
      operationId: readiness
      summary: Tell whether the store answers and the server is not stopping
      security: []
      responses:
        "200": {description: Ready}
        "503": {$ref: "#/components/responses/Failure"}
  /metrics:
    get:
      operationId: metrics
      summary: Give metrics for all tenants
      security:
        - token: [metrics]
      responses:
        "200": {description: Prometheus's text format, content: {text/plain: {}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/openapi.yaml:
    get:
      operationId: describe
      summary: Give this file
      security:
        - token: []
      responses:
        "200": {description: This file, content: {application/yaml: {}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/run:
    post:
      operationId: runOnce
      summary: Run a script in a new shell that is not kept
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/Run"
                - properties:
                    shell: {$ref: "#/components/schemas/Settings"}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/shells:
    post:
      operationId: createShell
      summary: Make a shell
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/Settings"
                - properties:
                    labels: {$ref: "#/components/schemas/Labels"}
      responses:
        "201": {$ref: "#/components/responses/Created"}
        default: {$ref: "#/components/responses/Failure"}
    get:
      operationId: listShells
      summary: List the tenant's shells, in order of id
      parameters:
        - {name: label, in: query, description: "NAME=VALUE. A shell must have all that are given", schema: {type: array, items: {type: string}}}
        - {name: after, in: query, description: The last page's "next", schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 1000}}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                required: [shells]
                properties:
                  shells: {type: array, items: {$ref: "#/components/schemas/Shell"}}
                  next: {type: string, description: Absent on the last page}
        default: {$ref: "#/components/responses/Failure"}
  /v1/import:
    post:
      operationId: importShell
      summary: Make a shell from an export or a --state file, under the tenant's rules
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
        - {name: label, in: query, description: "NAME=VALUE, for the new shell", schema: {type: array, items: {type: string}}}
      requestBody: {required: true, content: {application/octet-stream: {}}}
      responses:
        "201": {$ref: "#/components/responses/Created"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/shells/{id}:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      operationId: getShell
      summary: Describe a shell
      responses:
        "200":
          description: The shell
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Shell"
                  - properties:
                      settings: {$ref: "#/components/schemas/Settings"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: deleteShell
      summary: Delete a shell, and end its run and jobs
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Failure"}
  /v1/shells/{id}/run:
    parameters:
      - $ref: "#/components/parameters/Id"
    post:
      operationId: run
      summary: Run a script; disconnecting cancels the run and undoes it
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Run"}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/shells/{id}/files/{path}:
    parameters:
      - $ref: "#/components/parameters/Id"
      - name: path
        in: path
        required: true
        description: Relative to /workspace, or absolute if it starts with %2F. Other slashes need no escape.
        schema: {type: string}
    get:
      operationId: readFile
      summary: Read a file, or list a folder
      responses:
        "200":
          description: A file's bytes, or a folder's entries
          content:
            application/octet-stream: {}
            application/json:
              schema:
                type: object
                properties:
                  entries:
                    type: array
                    items:
                      type: object
                      properties:
                        name: {type: string}
                        type: {enum: [file, folder, symlink, other]}
                        size: {type: integer}
                        modified: {type: string, format: date-time}
        default: {$ref: "#/components/responses/Failure"}
    put:
      operationId: writeFile
      summary: Write a file, making the folders above it
      requestBody: {content: {application/octet-stream: {}}}
      responses:
        "204": {description: Stored}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: deleteFile
      summary: Delete a file or an empty folder
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Failure"}
  /v1/shells/{id}/tar:
    parameters:
      - $ref: "#/components/parameters/Id"
      - {name: path, in: query, description: A folder, schema: {type: string, default: /workspace}}
    get:
      operationId: readTar
      summary: Download what is in a folder
      responses:
        "200": {description: A tar archive, content: {application/x-tar: {}}}
        default: {$ref: "#/components/responses/Failure"}
    put:
      operationId: writeTar
      summary: Unpack an archive into a folder, wholly or not at all; hard links become copies
      requestBody: {required: true, content: {application/x-tar: {}, application/gzip: {}}}
      responses:
        "204": {description: Stored}
        default: {$ref: "#/components/responses/Failure"}
  /v1/shells/{id}/changes:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      operationId: changes
      summary: List how the workspace differs from the baseline, or else from the tenant's workspace
      responses:
        "200":
          description: The changes
          content:
            application/json:
              schema:
                type: object
                properties:
                  changes: {type: array, items: {$ref: "#/components/schemas/Change"}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/shells/{id}/diff:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      operationId: diff
      summary: Give the changes as a patch for git apply
      parameters:
        - $ref: "#/components/parameters/Only"
        - $ref: "#/components/parameters/Entry"
      responses:
        "200": {description: "The patch, and then a # line for each change that it cannot carry", content: {text/x-diff: {}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/shells/{id}/status:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      operationId: status
      summary: Sum up the changes, with counts of lines, git's commits and refs, and the folders that git ignores
      parameters:
        - $ref: "#/components/parameters/Only"
        - $ref: "#/components/parameters/Entry"
      responses:
        "200":
          description: The summary
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Status"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/shells/{id}/baseline:
    parameters:
      - $ref: "#/components/parameters/Id"
    put:
      operationId: setBaseline
      summary: Make the files as they are now what changes, status, diff and discard go by
      responses:
        "204": {description: Stored}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: clearBaseline
      summary: Go by the tenant's workspace again
      responses:
        "204": {description: Stored}
        default: {$ref: "#/components/responses/Failure"}
  /v1/shells/{id}/history:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      operationId: history
      summary: List the latest runs, the oldest first
      responses:
        "200":
          description: The runs
          content:
            application/json:
              schema:
                type: object
                properties:
                  history: {type: array, items: {$ref: "#/components/schemas/HistoryEntry"}}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: clearHistory
      summary: Forget all runs, and what was kept to undo them
      responses:
        "204": {description: Stored}
        default: {$ref: "#/components/responses/Failure"}
  /v1/shells/{id}/undo:
    parameters:
      - $ref: "#/components/parameters/Id"
    post:
      operationId: undo
      summary: Take back what the last runs that changed files did to them, or with 409 nothing
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                count: {type: integer, minimum: 1, default: 1}
      responses:
        "200":
          description: The runs, the latest first
          content:
            application/json:
              schema:
                type: object
                properties:
                  undone: {type: array, items: {$ref: "#/components/schemas/HistoryEntry"}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/shells/{id}/discard:
    parameters:
      - $ref: "#/components/parameters/Id"
    post:
      operationId: discard
      summary: Drop the changes to some paths of the workspace, or to all
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                paths: {type: array, minItems: 1, items: {type: string}}
      responses:
        "204": {description: Stored}
        default: {$ref: "#/components/responses/Failure"}
  /v1/shells/{id}/labels:
    parameters:
      - $ref: "#/components/parameters/Id"
    put:
      operationId: setLabels
      summary: Replace a shell's labels, without waiting for its run
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Labels"}
      responses:
        "204": {description: Stored}
        default: {$ref: "#/components/responses/Failure"}
  /v1/shells/{id}/fork:
    parameters:
      - $ref: "#/components/parameters/Id"
    post:
      operationId: fork
      summary: Make a shell with the same settings, files and state, but no jobs
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                labels: {$ref: "#/components/schemas/Labels", description: In place of the original's}
      responses:
        "201": {$ref: "#/components/responses/Created"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/shells/{id}/export:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      operationId: exportShell
      summary: Download the shell in the format of --state
      responses:
        "200": {description: The saved shell, content: {application/octet-stream: {}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/shells/{id}/jobs:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      operationId: listJobs
      summary: List the processes of the shell's background jobs on this replica
      responses:
        "200":
          description: The processes
          content:
            application/json:
              schema:
                type: object
                properties:
                  jobs:
                    type: array
                    items:
                      type: object
                      properties:
                        pid: {type: integer}
                        parentPid: {type: integer}
                        command: {type: string}
                        started: {type: string, format: date-time}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: killJobs
      summary: End all the shell's jobs
      responses:
        "204": {description: "Ended, and what they wrote is stored"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/shells/{id}/mcp:
    parameters:
      - $ref: "#/components/parameters/Id"
    post:
      operationId: shellMcp
      summary: Speak MCP, without sessions, to a shell that has a dialect
      requestBody: {required: true, content: {application/json: {}}}
      responses:
        "200": {description: A JSON-RPC response, content: {application/json: {}}}
        "202": {description: A notification was accepted}
        default: {$ref: "#/components/responses/Failure"}
  /mcp:
    parameters:
      - {name: Mcp-Session-Id, in: header, description: A shell's id, schema: {type: string}}
    post:
      operationId: mcp
      summary: Speak MCP over streamable HTTP; initialize makes a shell, whose id is the session's
      parameters:
        - {name: dialect, in: query, schema: {$ref: "#/components/schemas/Dialect"}}
        - {name: shell, in: query, description: "A name for the shell, in place of a session", schema: {type: string}}
      requestBody: {required: true, content: {application/json: {}}}
      responses:
        "200": {description: A JSON-RPC response, content: {application/json: {}}}
        "202": {description: A notification was accepted}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: endSession
      summary: End a session; its shell is deleted unless it has pending changes
      responses:
        "204": {description: Ended}
        default: {$ref: "#/components/responses/Failure"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    Id: {name: id, in: path, required: true, schema: {type: string}}
    Only: {name: only, in: query, description: "Files, folders or globs. One that has no change is a 404", schema: {type: array, items: {type: string}}}
    Entry: {name: entry, in: query, description: "The number of a run in the history, to show what it alone changed", schema: {type: integer}}
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: >
        A request that is repeated with the same key takes effect once, and gets the first answer.
        The key of a run or an undo belongs to its shell and is kept for 24 hours.
      schema: {type: string, maxLength: 255}
  responses:
    Created:
      description: The new shell
      content:
        application/json:
          schema: {type: object, required: [id], properties: {id: {type: string}}}
    Result:
      description: >
        The run has ended, with any exit code. With "Accept: text/event-stream" the answer is
        "stdout" and "stderr" events of {"text"}, and then one "result" or "error" event.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Result"}
        text/event-stream: {}
    Failure:
      description: The request was not carried out. 429 and 503 come with Retry-After.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Failure"}
  schemas:
    Failure:
      type: object
      required: [code, error]
      properties:
        code: {type: string}
        error: {type: string}
    Amount: {type: [integer, string], examples: [65536, 64KiB]}
    Duration: {type: string, examples: [30s, 1500ms]}
    Variables: {type: object, additionalProperties: {type: string}}
    Labels: {type: object, maxProperties: 16, additionalProperties: {type: string}, description: "Printable text, 2 KiB in all. A name has no ="}
    Words: {type: array, items: {type: string}}
    Settings:
      type: object
      description: These add to the tenant's rules, and cannot loosen them.
      properties:
        env: {$ref: "#/components/schemas/Variables"}
        ignore: {$ref: "#/components/schemas/Words"}
        readOnly: {type: boolean}
        limits: {$ref: "#/components/schemas/Limits"}
        policy: {$ref: "#/components/schemas/Policy"}
        dialect: {$ref: "#/components/schemas/Dialect"}
        session: {type: boolean, description: "It expires as an MCP session does, if it holds no changes"}
    Dialect: {enum: [vsh, ag2, gemini, ollama, local-agent, magnitude]}
    Limits:
      type: object
      properties:
        timeout: {$ref: "#/components/schemas/Duration"}
        jobLifetime: {$ref: "#/components/schemas/Duration"}
        memory: {$ref: "#/components/schemas/Amount"}
        disk: {$ref: "#/components/schemas/Amount"}
        entries: {$ref: "#/components/schemas/Amount"}
        processes: {$ref: "#/components/schemas/Amount"}
        depth: {$ref: "#/components/schemas/Amount"}
        descriptors: {$ref: "#/components/schemas/Amount"}
        steps: {$ref: "#/components/schemas/Amount"}
        output: {$ref: "#/components/schemas/Amount"}
    Policy:
      type: object
      properties:
        allow: {$ref: "#/components/schemas/Words"}
        block: {$ref: "#/components/schemas/Words"}
        role: {type: string}
        dryRun: {type: boolean}
        commonSecrets: {type: boolean}
    Shell:
      type: object
      required: [id, created, updated, storedBytes]
      properties:
        id: {type: string}
        created: {type: string, format: date-time}
        updated: {type: string, format: date-time}
        storedBytes: {type: integer}
        labels: {$ref: "#/components/schemas/Labels"}
    Run:
      type: object
      required: [script]
      properties:
        script: {type: string}
        stdin: {type: string}
        cwd: {type: string, description: "Changes the working folder first, as cd would"}
        env: {$ref: "#/components/schemas/Variables"}
        timeout: {$ref: "#/components/schemas/Duration"}
        merged: {type: boolean, description: Sends stderr to stdout}
        isolated: {type: boolean, description: "Runs in a subshell, so that only changes to files last"}
    Change:
      type: object
      required: [path, kind]
      properties:
        path: {type: string}
        kind: {enum: [created, modified, deleted, renamed]}
        from: {type: string}
        dir: {type: boolean}
    HistoryEntry:
      type: object
      required: [number, time, script, exitCode, changes]
      properties:
        number: {type: integer}
        time: {type: string, format: date-time}
        script: {type: string, description: "Its first 8 KiB, redacted"}
        exitCode: {type: integer}
        changes: {type: array, items: {$ref: "#/components/schemas/Change"}, description: The first hundred}
        moreChanges: {type: integer}
        undone: {type: boolean}
        tooLarge: {type: boolean, description: "What it changed did not fit the history, so it cannot be undone"}
    Status:
      type: object
      required: [files, ignored, git, text]
      properties:
        files:
          type: array
          items:
            allOf:
              - $ref: "#/components/schemas/Change"
              - $ref: "#/components/schemas/FileStatus"
        ignored: {type: array, items: {$ref: "#/components/schemas/Ignored"}}
        git: {type: array, items: {$ref: "#/components/schemas/GitChange"}}
        text: {type: string, description: "The same as lines, as --status prints them"}
    FileStatus:
      type: object
      properties:
        added: {type: integer, description: Lines}
        removed: {type: integer}
        binary: {type: boolean}
        merged: {type: boolean}
        conflict: {type: string}
        heldBack: {type: string, description: Why a commit of an export would leave it pending}
        note: {type: string, description: "What its lines do not show, such as its mode"}
    Ignored:
      type: object
      description: Changes that git ignores, by folder
      properties:
        path: {type: string}
        whole: {type: boolean}
        ending: {type: string, description: "If set, the changes are to files with this ending"}
        created: {type: integer}
        modified: {type: integer}
        deleted: {type: integer}
        bytes: {type: integer}
    GitChange:
      type: object
      properties:
        repository: {type: string}
        kind: {type: string}
        name: {type: string}
        action: {type: string}
        old: {type: string}
        new: {type: string}
        detail: {type: string}
        commits:
          type: array
          items:
            type: object
            properties:
              id: {type: string}
              subject: {type: string}
              files: {$ref: "#/components/schemas/Words"}
              moreFiles: {type: boolean}
        moreCommits: {type: integer}
        dropped: {type: integer, description: Commits that no ref leads to any more}
        conflict: {type: string}
        heldBack: {type: string}
    Result:
      type: object
      required: [stdout, stderr, exitCode, timedOut, truncated, durationMs, changes, unsupported]
      properties:
        stdout: {type: string, description: Bytes that are not UTF-8 become U+FFFD}
        stderr: {type: string}
        exitCode: {type: integer}
        timedOut: {type: boolean}
        limit: {enum: [time, memory, depth, steps, processes]}
        truncated: {type: boolean}
        durationMs: {type: number}
        changes: {type: array, items: {$ref: "#/components/schemas/Change"}}
        unsupported: {$ref: "#/components/schemas/Words"}
        refusal:
          type: object
          properties:
            command: {type: string}
            kind: {type: string}
            rule: {type: string}
        dryRun: {type: boolean}
