package io.jmpi.launcher.program;

import io.jmpi.launcher.base.RankAgent;
import io.jmpi.runtime.info.ClassArchive;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The command line of a rank's JVM. */
public final class RankCommand {
    public static final String NATIVE_ACCESS = "--enable-native-access=ALL-UNNAMED";
    public static final String VECTOR_MODULE = "--add-modules=jdk.incubator.vector";

    /** The JVM prints this on stderr for {@link #VECTOR_MODULE}, and has no switch to stop it. */
    public static final String VECTOR_WARNING = "WARNING: Using incubator modules: jdk.incubator.vector\n";

    /** The share of the host's memory for all default heaps together. The rest is left for native buffers. */
    private static final double ALL_HEAPS_PERCENT = 60;

    private static final double JVM_DEFAULT_HEAP_PERCENT = 25;

    private static final String MODULE_PATH = "--module-path=";

    private RankCommand() {}

    /** What follows {@code java} and the agent. The user's options come after ours, and so override them. */
    public static List<String> arguments(Program program, int ranks, Map<String, String> environment) {
        List<String> arguments = new ArrayList<>(List.of(NATIVE_ACCESS, VECTOR_MODULE));
        double heapPercent = ALL_HEAPS_PERCENT / ranks;
        // The command line would override a percentage in the environment, though not an -Xmx.
        boolean sharesHeap = heapPercent < JVM_DEFAULT_HEAP_PERCENT
                && !optionsIn(environment).contains("MaxRAMPercentage");
        if (sharesHeap) {
            arguments.add("-XX:MaxRAMPercentage=" + Math.floor(heapPercent * 1000) / 1000);
        }
        if (program.form() == Program.Form.CLASS
                && program.java().equals(Installation.java())
                && (!sharesHeap || ClassArchive.suitsHeap(heapPercent))) {
            arguments.addAll(ClassArchive.options(allOptions(program, environment)));
        }
        arguments.addAll(program.jvmOptions());
        if (program.form() == Program.Form.MODULE) {
            arguments.addAll(moduleOptions(program.jvmOptions()));
        }
        if (program.form() == Program.Form.JAR) {
            // This form ignores -cp. The agent's manifest brings jmpi's jars instead.
            arguments.add("-jar");
        } else {
            arguments.addAll(List.of("-cp", classPathOf(program)));
        }
        arguments.add(program.target());
        arguments.addAll(program.arguments());
        return arguments;
    }

    /** The library comes first, as the {@link ClassArchive} needs. */
    static String classPathOf(Program program) {
        return String.join(File.pathSeparator, Installation.library(), program.classPath(), Installation.extras());
    }

    /** A path to the jar of {@link RankAgent} without an equals sign, at which {@code -javaagent} would cut it. */
    public static Path agentJar(Path scratch) throws IOException {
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
                "--enable-native-access=io.jmpi.sys,io.jmpi.accelerator,io.jmpi.btl,io.jmpi.mtl,io.jmpi.ofi");
    }

    private static List<String> allOptions(Program program, Map<String, String> environment) {
        List<String> options = new ArrayList<>(List.of(optionsIn(environment).split(" ", -1)));
        options.addAll(program.jvmOptions());
        return options;
    }

    private static String optionsIn(Map<String, String> environment) {
        return environment.getOrDefault("JAVA_TOOL_OPTIONS", "") + " "
                + environment.getOrDefault("JDK_JAVA_OPTIONS", "");
    }
}
