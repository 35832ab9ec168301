# A job of two ranks, one in each pod. Put your own image and main class below, and then run:
#
#   kubectl create secret generic jmpi-hello --from-literal=secret="$(openssl rand -hex 32)"
#   kubectl apply -f kubernetes.yaml

# Gives each pod a name in DNS, such as jmpi-hello-0.jmpi-hello.
apiVersion: v1
kind: Service
metadata:
  name: jmpi-hello
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    job-name: jmpi-hello
---
apiVersion: batch/v1
kind: Job
metadata:
  name: jmpi-hello
spec:
  completionMode: Indexed
  # These two and WORLD_SIZE are all the number of ranks.
  completions: 2
  parallelism: 2
  # A rank that is started again cannot rejoin its job.
  backoffLimit: 0
  template:
    spec:
      subdomain: jmpi-hello
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: rank
          image: jmpi
          imagePullPolicy: IfNotPresent
          command:
            - /opt/jmpi/jdk/bin/java
            - --enable-native-access=ALL-UNNAMED
            - --add-modules=jdk.incubator.vector
            - -XX:MaxRAMPercentage=60
            - -cp
            - /opt/jmpi/lib/*
            - io.jmpi.examples.Hello
          env:
            - name: RANK
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
            - name: WORLD_SIZE
              value: "2"
            - name: MASTER_ADDR
              value: jmpi-hello-0.jmpi-hello
            - name: MASTER_PORT
              value: "29500"
            - name: JMPI_SECRET
              valueFrom:
                secretKeyRef:
                  name: jmpi-hello
                  key: secret
          resources:
            requests:
              cpu: "1"
            limits:
              memory: 1Gi
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
