# Agents for one run of iolab, one on each of four nodes. They dial the controller, and end with its
# run. Set the image, the two counts, and the volume `target`; docs/guides/lab.md has the rest.
apiVersion: batch/v1
kind: Job
metadata:
  name: iolab
spec:
  completions: 4
  parallelism: 4
  completionMode: Indexed # so that the machines are iolab-0, iolab-1 and so on, in every run
  backoffLimit: 0
  ttlSecondsAfterFinished: 60
  template:
    metadata:
      labels:
        app.kubernetes.io/name: iolab-agent
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  app.kubernetes.io/name: iolab-agent
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        fsGroup: 65534
        seccompProfile:
          type: RuntimeDefault # it may forbid io_uring, and slows every system call a little
      containers:
        - name: agent
          image: REGISTRY/iolab-agent
          args:
            - --connect=$(CONTROLLER)
            - --allow=$(KEY)
            - --token-file=/secret/token
            - --dir=/target
            - --state=/state
          env:
            - name: CONTROLLER
              valueFrom: {secretKeyRef: {name: iolab, key: controller}}
            - name: KEY
              valueFrom: {secretKeyRef: {name: iolab, key: key}}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: target, mountPath: /target}
            - {name: state, mountPath: /state}
            - {name: secret, mountPath: /secret, readOnly: true}
      volumes:
        - name: target # what is measured: here, the node's own disk
          emptyDir: {}
        - name: state
          emptyDir: {}
        - name: secret
          secret:
            secretName: iolab
