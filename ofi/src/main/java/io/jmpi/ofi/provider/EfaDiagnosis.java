package io.jmpi.ofi.provider;

import io.jmpi.ofi.abi.Library;
import io.jmpi.ofi.abi.SignalAndEnvGuard;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Finds out why a libfabric offers none of the EFA NICs that the kernel lists. */
public final class EfaDiagnosis {
    private static final String DEVICE_FILES = "/dev/infiniband";

    private EfaDiagnosis() {}

    /** The cause and the cure, as sentences without the last full stop. */
    public static String whyNotOffered(Library library, List<String> nics) {
        String name = "libfabric " + library.version() + " (" + library.path() + ")";
        // Only the efa provider needs libefa, and a look-up in a library also searches its dependencies.
        if (!library.has("efadv_query_device")) {
            Path aws = Library.fileOfAws();
            return name + " was built without the efa provider. "
                    + (aws != null
                            ? "Set JMPI_LIBFABRIC to AWS's, " + aws
                            : "Install AWS's libfabric in /opt/amazon/efa, or set JMPI_LIBFABRIC to the path of one"
                                    + " that has the provider");
        }
        String providers = SignalAndEnvGuard.variable("FI_PROVIDER");
        if (providers != null && hidesEfa(providers)) {
            return "FI_PROVIDER=" + providers + " hides the efa provider. Unset that variable";
        }
        String interfaces = SignalAndEnvGuard.variable("FI_EFA_IFACE");
        if (interfaces != null
                && library.isAtLeast(1, 18)
                && !interfaces.equals("all")
                && Stream.of(interfaces.split(",", -1)).noneMatch(nics::contains)) {
            return "FI_EFA_IFACE=" + interfaces + " names none of the NICs. Unset that variable";
        }
        File[] usable = new File(DEVICE_FILES)
                .listFiles(file -> file.getName().startsWith("uverbs") && file.canRead() && file.canWrite());
        if (usable == null || usable.length == 0) {
            return "this process can open no " + DEVICE_FILES
                    + "/uverbs file. Pass those files to the container (docker run --device " + DEVICE_FILES
                    + "), or load the module ib_uverbs and let this user write them";
        }
        return "the efa provider of " + name + " accepts none of the NICs. Check that ibv_devices lists them (Debian:"
                + " apt install ibverbs-providers ibverbs-utils), and set FI_LOG_LEVEL=info to see its reason";
    }

    /** The variable lists the providers to use, or after a {@code ^} those to leave out. */
    private static boolean hidesEfa(String providers) {
        boolean named = Stream.of(providers.replaceFirst("^\\^", "").split("[,;]", -1))
                .anyMatch(Provider.EFA::equalsIgnoreCase);
        return !providers.isEmpty() && providers.startsWith("^") == named;
    }
}
