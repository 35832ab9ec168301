package io.jmpi.accelerator;

import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The accelerators of this process. Thread-safe. */
public final class Accelerators {
    private static final String PROPERTY = "jmpi.accelerators";
    private static final String VARIABLE = "JMPI_ACCELERATORS";

    private static volatile @Nullable Accelerators ofProcess;

    private final Set<Vendor> allowed;

    /** Replaced as a whole, so that {@link #locate} takes no lock. */
    private volatile Map<Vendor, Driver> drivers = Map.of();

    private Accelerators(Set<Vendor> allowed) {
        this.allowed = allowed;
    }

    /**
     * Looks for the drivers at the first call. The system property {@code jmpi.accelerators}, or else the variable
     * {@code JMPI_ACCELERATORS}, limits the search: {@code auto}, {@code none}, or vendors' keywords with commas.
     *
     * @throws AcceleratorException if that setting is wrong
     */
    public static Accelerators ofProcess() {
        Accelerators known = ofProcess;
        return known != null ? known : create();
    }

    /** Whether any driver's library is on this host. This starts none of them. */
    public boolean hasDriver() {
        return !drivers.isEmpty();
    }

    /**
     * Says where native memory lies. This starts no driver: one that has not been started has handed out no memory.
     * Neuron and SynapseAI cannot be asked, so their memory must be declared.
     *
     * @throws IllegalArgumentException if the range runs past the end of its device allocation
     */
    public Location locate(long address, long length) {
        for (Driver driver : drivers.values()) {
            Location location = driver.locate(address, length);
            if (location != null) {
                return location;
            }
        }
        return Location.HOST;
    }

    /** Starts the drivers, and lists the devices of those that work. */
    public List<Device> devices() {
        return drivers().stream()
                .filter(status -> status.state() == DriverStatus.State.READY)
                .flatMap(status -> Objects.requireNonNull(drivers.get(status.vendor())).devices().stream())
                .toList();
    }

    /**
     * Starts one driver, and returns one of its devices.
     *
     * @throws AcceleratorException with the reason, if there is no such device
     */
    public Device device(Vendor vendor, int ordinal) {
        DriverStatus status = statusOf(vendor);
        if (status.state() != DriverStatus.State.READY) {
            throw new AcceleratorException("there is no " + vendor.title() + " device: " + status.detail());
        }
        return Objects.requireNonNull(drivers.get(vendor)).device(ordinal);
    }

    /** Starts the drivers, and says how each vendor's fared. */
    public List<DriverStatus> drivers() {
        return Stream.of(Vendor.values()).map(this::statusOf).toList();
    }

    private static synchronized Accelerators create() {
        Accelerators known = ofProcess;
        if (known == null) {
            known = new Accelerators(allowedBySetting());
            known.allowed.forEach(known::search);
            ofProcess = known;
        }
        return known;
    }

    private static Set<Vendor> allowedBySetting() {
        String text = System.getProperty(PROPERTY, "").strip();
        text = text.isEmpty()
                ? Objects.requireNonNullElse(System.getenv(VARIABLE), "").strip()
                : text;
        if (text.isEmpty() || text.equals("auto")) {
            return EnumSet.allOf(Vendor.class);
        }
        Set<Vendor> allowed = EnumSet.noneOf(Vendor.class);
        if (!text.equals("none")) {
            for (String word : text.split(",", -1)) {
                allowed.add(withKeyword(word.strip()));
            }
        }
        return allowed;
    }

    private static Vendor withKeyword(String word) {
        for (Vendor vendor : Vendor.values()) {
            if (vendor.keyword().equalsIgnoreCase(word)) {
                return vendor;
            }
        }
        throw new AcceleratorException(PROPERTY + " or " + VARIABLE + " names \"" + word + "\"; give none, or some of "
                + Stream.of(Vendor.values()).map(Vendor::keyword).toList());
    }

    /** Looks again for one that was absent, since a framework may have loaded its own copy meanwhile. */
    private synchronized @Nullable Driver search(Vendor vendor) {
        Driver driver = drivers.get(vendor);
        if (driver == null && (driver = Driver.find(vendor)) != null) {
            Map<Vendor, Driver> more = new EnumMap<>(Vendor.class);
            more.putAll(drivers);
            more.put(vendor, driver);
            drivers = more;
        }
        return driver;
    }

    private DriverStatus statusOf(Vendor vendor) {
        if (!allowed.contains(vendor)) {
            return new DriverStatus(vendor, DriverStatus.State.DISABLED, "the setting accelerators leaves it out");
        }
        Driver driver = search(vendor);
        if (driver == null) {
            String name = Driver.libraryNames(vendor).getFirst();
            return new DriverStatus(
                    vendor,
                    DriverStatus.State.ABSENT,
                    name + " cannot be loaded. Install the driver, or add its folder to LD_LIBRARY_PATH");
        }
        try {
            int count = driver.devices().size();
            return count == 0
                    ? new DriverStatus(vendor, DriverStatus.State.UNUSABLE, driver.library.name() + " finds no device")
                    : new DriverStatus(vendor, DriverStatus.State.READY, driver.description());
        } catch (AcceleratorException e) {
            return new DriverStatus(vendor, DriverStatus.State.UNUSABLE, String.valueOf(e.getMessage()));
        }
    }
}
