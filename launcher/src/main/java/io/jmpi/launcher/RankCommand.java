package io.jmpi.launcher;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The command line of a rank's JVM. */
final class RankCommand {
    static final String VECTOR_MODULE = "--add-modules=jdk.incubator.vector";

    /** The JVM prints this on stderr for {@link #VECTOR_MODULE}, and has no switch to stop it. */
    static final String VECTOR_WARNING = "WARNING: Using incubator modules: jdk.incubator.vector\n";

    /** The share of the host's memory for all default heaps together. The rest is left for native buffers. */
    private static final double ALL_HEAPS_PERCENT = 60;

    private static final double JVM_DEFAULT_HEAP_PERCENT = 25;

    private static final String MODULE_PATH = "--module-path=";

    private RankCommand() {}

    /** What follows {@code java} and the agent. The user's options come after ours, and so override them. */
    static List<String> arguments(Program program, int ranks, Map<String, String> environment) {
        List<String> arguments = new ArrayList<>(List.of("--enable-native-access=ALL-UNNAMED", VECTOR_MODULE));
        double heapPercent = ALL_HEAPS_PERCENT / ranks;
        if (heapPercent < JVM_DEFAULT_HEAP_PERCENT && !setsHeapPercentage(environment)) {
            arguments.add("-XX:MaxRAMPercentage=" + Math.floor(heapPercent * 1000) / 1000);
        }
        arguments.addAll(program.jvmOptions());
        if (program.form() == Program.Form.MODULE) {
            arguments.addAll(moduleOptions(program.jvmOptions()));
        }
        if (program.form() == Program.Form.JAR) {
            // This form ignores -cp. The agent's manifest brings jmpi's jars instead.
            arguments.add("-jar");
        } else {
            arguments.addAll(List.of("-cp", program.classPath() + File.pathSeparator + Installation.classPath()));
        }
        arguments.add(program.target());
        arguments.addAll(program.arguments());
        return arguments;
    }

    /** A path to the jar of {@link RankAgent} without an equals sign, at which {@code -javaagent} would cut it. */
    static Path agentJar(Path scratch) throws IOException {
        Path jar = Installation.launcherJar();
        return jar.toString().contains("=") ? Files.createSymbolicLink(scratch.resolve("agent.jar"), jar) : jar;
    }

    /** A module cannot require what is on the class path. The last module path wins, so ours repeats the user's. */
    private static List<String> moduleOptions(List<String> jvmOptions) {
        String modulePath = MODULE_PATH;
        for (String option : jvmOptions) {
            if (option.startsWith(MODULE_PATH)) {
                modulePath = option + File.pathSeparator;
            }
        }
        return List.of(
                modulePath + Installation.classPath(),
                "--add-modules=io.jmpi,io.jmpi.compat",
                "--enable-native-access=io.jmpi.accelerator,io.jmpi.btl,io.jmpi.mtl,io.jmpi.ofi");
    }

    /** The command line would override a percentage in these variables, though not an {@code -Xmx}. */
    private static boolean setsHeapPercentage(Map<String, String> environment) {
        return environment.getOrDefault("JAVA_TOOL_OPTIONS", "").contains("MaxRAMPercentage")
                || environment.getOrDefault("JDK_JAVA_OPTIONS", "").contains("MaxRAMPercentage");
    }
}
