package io.jmpi.runtime.op;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.util.Optional;

/** Finds out which compilers this JVM uses. */
final class Compilers {
    private static final int C2_LEVEL = 4;

    private Compilers() {}

    /** Whether hot code reaches the optimising compiler. A JVM that will not say is taken to have it. */
    static boolean hasC2() {
        // This summary is all that a runtime without jdk.management offers. From JDK 27 on, it shows only -Xint.
        String summary = System.getProperty("java.vm.info", "");
        if (summary.contains("emulated-client") || summary.contains("interpreted mode")) {
            return false;
        }
        Optional<Module> management = ModuleLayer.boot().findModule("jdk.management");
        return management.isEmpty() || !Compilers.class.getModule().canRead(management.get()) || Flags.allowC2();
    }

    /** A class of its own, so that it is loaded only where its module is present. */
    private static final class Flags {
        static boolean allowC2() {
            try {
                HotSpotDiagnosticMXBean jvm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
                boolean stopsEarly = valueOf(jvm, "TieredCompilation").equals("true")
                        && Integer.parseInt(valueOf(jvm, "TieredStopAtLevel")) < C2_LEVEL;
                return valueOf(jvm, "UseCompiler").equals("true")
                        && !valueOf(jvm, "CompilationMode").equals("quick-only")
                        && !stopsEarly;
            } catch (IllegalArgumentException notHotSpot) {
                return true;
            }
        }

        private static String valueOf(HotSpotDiagnosticMXBean jvm, String flag) {
            return jvm.getVMOption(flag).getValue();
        }
    }
}
