# Runs a playbook in four slices. Kubernetes schedules them, and starts one again if it fails.
apiVersion: batch/v1
kind: Job
metadata:
  name: runner-site
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 2
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: runner
          # Build this image yourself: Node, runner, and your project in /project.
          image: runner-project:latest
          workingDir: /project
          command: [sh, -c]
          args:
            - exec runner play site.yml -i inventory --slice "$((JOB_COMPLETION_INDEX + 1))/$SLICES"
          env:
            # The same number as completions.
            - { name: SLICES, value: "4" }
            - { name: RUNNER_STATE_DIR, value: /state }
            # The Job's uid, which its pods share and no other Job has.
            - name: RUNNER_ROLLOUT
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['batch.kubernetes.io/controller-uid']
          resources:
            requests: { cpu: "1", memory: 512Mi }
          volumeMounts:
            - { name: ssh, mountPath: /root/.ssh, readOnly: true }
            - { name: state, mountPath: /state }
      volumes:
        # With the keys id_ed25519 and known_hosts.
        - name: ssh
          secret: { secretName: runner-ssh, defaultMode: 256 }
        # All slices write here, so it must be ReadWriteMany. "runner report --rollout UID /state/runs/*" merges them.
        - name: state
          persistentVolumeClaim: { claimName: runner-state }
