/* A convolutional network's keys of config.json. */
#include "model/config.h"
#include "model/convnet.h"

static json_t *write_list(const int *values, int count) {
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        list = json_push(list, json_integer(values[i]));
    return list;
}

json_t *convnet_write_config(const Model *model) {
    const ConvnetShape *shape = &model->convnet;
    return json_pack("{s:{s:i, s:i, s:o, s:o, s:f}}", "shape", "channels", shape->channels,
                     "filter", shape->filter, "convolutions",
                     write_list(shape->filters, shape->convolutions), "dense",
                     write_list(shape->widths, shape->dense_layers), "dropout", shape->dropout);
}

static bool read_list(const json_t *list, size_t most, int *values, int *count) {
    if (!json_is_array(list) || json_array_size(list) > most)
        return false;
    for (*count = 0; (size_t)*count < json_array_size(list); ++*count)
        if (json_unpack(json_array_get(list, (size_t)*count), "i", &values[*count]) != 0)
            return false;
    return true;
}

pith_status convnet_read_config(const Source *source, json_t *config, Model *model) {
    ConvnetShape *shape = &model->convnet;
    json_error_t error;
    json_t *filters, *widths;
    double dropout;
    if (json_unpack_ex(json_object_get(config, "shape"), &error, 0, "{s:i, s:i, s:o, s:o, s:F}",
                       "channels", &shape->channels, "filter", &shape->filter, "convolutions",
                       &filters, "dense", &widths, "dropout", &dropout) != 0)
        return config_not_unpacked(source, "shape", &error);
    shape->dropout = (float)dropout;
    if (!read_list(filters, MAX_CONVOLUTIONS, shape->filters, &shape->convolutions) ||
        !read_list(widths, MAX_DENSE_LAYERS, shape->widths, &shape->dense_layers))
        return config_damaged(source, "shape", "its layers are too many, or not whole numbers");
    return PITH_OK;
}
