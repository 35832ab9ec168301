package io.jmpi.it;

import static java.util.Map.entry;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * What some tests need, and a machine may lack. {@code scripts/prerequisites.sh} lists the packages of each. Only
 * {@code bin/test} declares one missing, so under a plain {@code mvn} its absence is a failure.
 */
public enum Prerequisite {
    /** The commands {@code git}, {@code ps} and {@code script}. */
    TOOLS,
    GCC,
    NAMESPACES,
    /** Fashion-MNIST. */
    DATASET,
    SSHD,
    /** libfabric 2, Open MPI, MPICH and Gradle. */
    CONDA,
    /** The system's libfabric, which is 1.17, the headers of libfabric and PMIx, and Java 17. */
    DEBIAN,
    SLURM,
    /** All that is built in {@code it/target/doubles}. */
    DOUBLES,
    /** The JDK for AArch64 with qemu and a cross compiler, and the newest JDK. */
    OTHER_JDKS;

    /** For the tests whose names, after {@code io.jmpi.it.}, start with the key. */
    private static final Map<String, List<Prerequisite>> OF_TESTS = Map.ofEntries(
            entry("bench.SlowLinksTest", List.of(CONDA, GCC, NAMESPACES)),
            entry("cluster.ContainerClusterTest", List.of(CONDA, DEBIAN)),
            entry("cluster.NamespaceClusterTest", List.of(DEBIAN)),
            entry("contract.UserNamespaceTest", List.of(NAMESPACES)),
            entry("contract.YamaTest", List.of(CONDA)),
            entry("device.", List.of(DOUBLES)),
            entry("efa.", List.of(DOUBLES)),
            entry("embed.TrainingExamplesTest", List.of(DATASET)),
            entry("install.GradleTest", List.of(CONDA, NAMESPACES)),
            entry("install.OldJdkTest", List.of(DEBIAN)),
            entry("install.OtherJdksTest", List.of(OTHER_JDKS)),
            entry("install.TestCommandTest", List.of(DEBIAN)),
            entry("ofi.", List.of(CONDA, GCC, NAMESPACES)),
            entry("ofi.AbiTest", List.of(DEBIAN)),
            entry("ofi.ProcessTest", List.of(DEBIAN)),
            entry("scheduler.", List.of(NAMESPACES)),
            entry("scheduler.Mpi", List.of(CONDA)),
            entry("scheduler.OpenMpi", List.of(CONDA)),
            entry("scheduler.PmixAbiTest", List.of(DEBIAN)),
            entry("scheduler.SrunTest", List.of(SLURM)),
            entry("scheduler.TorchrunTest", List.of(CONDA)),
            entry("spark.", List.of(NAMESPACES)),
            entry("tcp.TransportChoiceTest", List.of(CONDA)));

    /** For the commands that have a word, or a variable's value, which matches the key. */
    private static final Map<String, Prerequisite> OF_COMMANDS = Map.of(
            "git|ps|script", TOOLS,
            "gcc", GCC,
            "unshare", NAMESPACES,
            "ofi|--provider(=.*)?", DEBIAN,
            ".*/it/target/doubles/.*", DOUBLES);

    public boolean isMissing() {
        return reason() != null;
    }

    /** Skips the current test if this is missing. */
    public void assume() {
        assumeFalse(isMissing(), reason());
    }

    static void assumeFor(Collection<String> words) {
        OF_COMMANDS.forEach((pattern, needed) -> {
            if (needed.isMissing() && words.stream().anyMatch(word -> word.matches(pattern))) {
                needed.assume();
            }
        });
    }

    private String reason() {
        return System.getProperty("jmpi.test.missing." + name());
    }

    /** Skips the classes that lack something. JUnit finds it through {@code META-INF/services}. */
    public static final class Condition implements ExecutionCondition {
        @Override
        public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
            String test = context.getTestClass().map(Class::getName).orElse("");
            return OF_TESTS.entrySet().stream()
                    .filter(needs -> test.startsWith("io.jmpi.it." + needs.getKey()))
                    .flatMap(needs -> needs.getValue().stream())
                    .filter(Prerequisite::isMissing)
                    .sorted()
                    .findFirst()
                    .map(missing -> ConditionEvaluationResult.disabled(missing.reason()))
                    .orElse(ConditionEvaluationResult.enabled("nothing is missing"));
        }
    }
}
