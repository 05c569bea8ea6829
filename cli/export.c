#include "cli.h"

int command_export(const Arguments *arguments) {
    if (!arguments->out)
        return report_usage("export needs --out DIR");
    prudent_error error;
    prudent_controller *controller = NULL;
    prudent_result *result = NULL;
    prudent_export_options how = {arguments->prefix, arguments->single_precision, arguments->force};
    prudent_status status = load_controller(arguments, &controller, &error);
    if (!status)
        status =
            prudent_export(controller, arguments->out, &how, &arguments->options, &result, &error);
    prudent_controller_free(controller);
    return conclude(arguments, status, result, arguments->out, &error);
}
